//! Docs, comments, and the shell commands in them.
#![no_main]

use presync_fuzz::commands::{kubectl, shell};
use presync_fuzz::passages;

libfuzzer_sys::fuzz_target!(|text: &str| {
    for passage in ["a.md", "a.yaml"].iter().flat_map(|file| passages::read(file, text).passages) {
        passage.sentences();
    }
    kubectl::writes(&shell::commands(text));
});
