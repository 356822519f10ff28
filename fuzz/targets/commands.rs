//! Slash commands in comments.
#![no_main]

use presync_fuzz::slash::Command;

libfuzzer_sys::fuzz_target!(|comment: &str| {
    let commands = Command::all_in(comment);
    let lines: Vec<_> = comment.split(['\r', '\n']).collect();
    let is_call = |line: &&&str| line.trim_start().to_ascii_lowercase().starts_with("/presync");
    let calls: Vec<_> = lines.iter().filter(is_call).collect();
    assert!(commands.len() <= calls.len().min(10), "a command that starts no line");
    for command in &commands {
        if let Command::Ignore(words) | Command::Unignore(words) | Command::Explain(words) = command
        {
            assert!(words.chars().count() <= 500);
            assert!(calls.iter().any(|line| line.contains(words)), "words of another line");
        }
    }

    let marked =
        |mark: &str| lines.iter().map(|line| format!("{mark}{line}\n")).collect::<String>();
    let fence = "`".repeat(3 + comment.matches('`').count());
    for mention in [marked("> "), marked("    "), format!("{fence}\n{comment}\n{fence}")] {
        assert_eq!(Command::all_in(&mention), [], "{mention}");
    }
    let asked = Command::all_in(&format!("/presync review\n\n{comment}"));
    assert_eq!(asked.first(), Some(&Command::Review), "what follows hides a command");
    if !comment.contains('\r') {
        assert_eq!(Command::all_in(&comment.replace('\n', "\r\n")), commands);
    }
});
