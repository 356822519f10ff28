//! Renders what reads a changed file on both sides, without waiting for discovery to get to that.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;

use foldhash::HashSet;

use crate::discover::Application;
use crate::git::{Diff, Tree, path};
use crate::locks::beside;
use crate::render::{Input, Renderer};

/// `discover` is given a function to call with each application of the base.
pub fn during<T>(
    (renderer, head, diff): (&Renderer, &Tree, &Diff),
    discover: impl FnOnce(&(dyn Fn(&Application) + Sync)) -> T,
) -> T {
    let files: HashSet<_> = diff.files.iter().filter_map(|file| file.before.as_deref()).collect();
    let folders: HashSet<_> = files.iter().flat_map(|file| path::with_ancestors(file)).collect();
    let is_changed =
        |input: &Input| if input.whole { &folders } else { &files }.contains(&*input.path);
    let ((sender, readers), is_done) = (mpsc::channel(), &AtomicBool::new(false));
    let watched = move || {
        let found = discover(&|own: &Application| {
            if own.render.known().inputs.iter().any(is_changed) {
                let _ = sender.send(own.clone());
            }
        });
        is_done.store(true, Ordering::Relaxed);
        found
    };
    let render = || {
        let wanted = readers.into_iter().take_while(|_| !is_done.load(Ordering::Relaxed));
        for Application { recipe, render, .. } in wanted {
            head.read_ahead(render.known().inputs.iter().map(|own| own.path.as_str()));
            renderer.render(head, &recipe, &|api| render.known().was_served(api));
            render.settled();
        }
    };
    beside(watched, render).0
}
