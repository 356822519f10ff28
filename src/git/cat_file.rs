//! Asks git for objects, many in one process.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use super::ReadError;
use super::store::Object;
use crate::limits;

/// One `git cat-file`, which answers until it is dropped.
pub struct Reader {
    child: Child,
    questions: ChildStdin,
    answers: BufReader<ChildStdout>,
}

impl Reader {
    pub fn start(mut git: Command) -> io::Result<Self> {
        git.args(["cat-file", "--batch-command", "--buffer"]).stdin(Stdio::piped());
        let mut child = git.stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let questions = child.stdin.take().ok_or(io::ErrorKind::BrokenPipe)?;
        let answers = BufReader::new(child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?);
        Ok(Self { child, questions, answers })
    }

    /// Git reads all the questions before it answers one, so no pipe fills up.
    pub fn ask(&mut self, names: &[&str]) -> io::Result<()> {
        let lines = names.iter().flat_map(|name| ["contents ", name, "\n"]);
        self.questions.write_all(String::from_iter(lines.chain(["flush\n"])).as_bytes())
    }

    pub fn answer(&mut self) -> io::Result<Result<Object, ReadError>> {
        next_object(&mut self.answers)
    }
}

/// In the form that `git cat-file --batch` prints.
pub fn next_object(stream: &mut impl BufRead) -> io::Result<Result<Object, ReadError>> {
    let mut header = String::new();
    if stream.read_line(&mut header)? == 0 {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    let mut words = header.split_ascii_whitespace();
    let (Some(id), Some(Ok(size))) = (words.next(), words.next_back().map(str::parse::<usize>))
    else {
        return Ok(Err(ReadError::NotInClone));
    };
    if size > limits::FILE_BYTES {
        io::copy(&mut stream.take(size as u64 + 1), &mut io::sink())?;
        return Ok(Err(ReadError::TooLarge));
    }
    let mut content = vec![0; size + 1];
    stream.read_exact(&mut content)?;
    content.pop();
    Ok(Ok(Object { id: id.into(), content }))
}

impl Drop for Reader {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
