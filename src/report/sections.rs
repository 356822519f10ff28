//! Makes a page of Markdown fit into a number of bytes.

pub struct Section {
    /// Of its entries, in the plural.
    name: &'static str,
    opening: String,
    entries: Vec<String>,
    closing: &'static str,
    cut: Cut,
    left_out: usize,
    /// It is shown first, whenever its turn to give way comes.
    leads: bool,
}

/// What a section gives up when room is short.
#[derive(Clone, Copy)]
pub enum Cut {
    /// Its last entries, but it keeps so many bytes while another section can give way.
    Last {
        keeping: usize,
    },
    Largest,
    All,
}

impl Section {
    pub fn new(
        name: &'static str,
        opening: impl Into<String>,
        entries: impl IntoIterator<Item = String>,
        cut: Cut,
    ) -> Self {
        let (opening, entries) = (opening.into(), entries.into_iter().collect());
        Self { name, opening, entries, closing: "", cut, left_out: 0, leads: false }
    }

    pub fn leading(self) -> Self {
        Self { leads: true, ..self }
    }

    pub fn folded(self, title: &str) -> Self {
        let opening = format!("<details><summary>{title}</summary>\n\n{}", self.opening);
        Self { opening, closing: "\n</details>\n", ..self }
    }

    fn render(&self, overflow: &str) -> String {
        let mut text = String::new();
        if !self.entries.is_empty() {
            text = format!("\n{}{}{}", self.opening, self.entries.concat(), self.closing);
        }
        if self.left_out > 0 {
            let Self { left_out, name, .. } = self;
            text += &format!("\n_For lack of room, {left_out} of the {name} are {overflow}._\n");
        }
        text
    }

    /// Leaves out entries of at least `excess` bytes, as far as `floor` bytes stay.
    fn give_up(&mut self, mut excess: usize, floor: usize) {
        let mut size: usize = self.entries.iter().map(String::len).sum();
        let mut order: Vec<_> = (0..self.entries.len()).collect();
        match self.cut {
            Cut::Last { .. } => {}
            Cut::Largest => order.sort_by_key(|index| self.entries[*index].len()),
            Cut::All => excess = usize::MAX,
        }
        while excess > 0
            && size > floor
            && let Some(index) = order.pop()
        {
            let freed = std::mem::take(&mut self.entries[index]).len();
            (excess, size) = (excess.saturating_sub(freed), size - freed);
            self.left_out += 1;
        }
        self.entries.retain(|entry| !entry.is_empty());
    }
}

/// Leaves out entries, from the last section first, until the whole fits.
pub fn fit(title: String, mut sections: Vec<Section>, overflow: &str, budget: usize) -> String {
    let size_of = |section: &Section| section.render(overflow).len();
    let mut size = title.len() + sections.iter().map(size_of).sum::<usize>();
    for is_last_try in [false, true] {
        for section in sections.iter_mut().rev() {
            let floor = match section.cut {
                Cut::Last { keeping } if !is_last_try => keeping,
                _ => 0,
            };
            if size > budget {
                let note = 80 + overflow.len();
                let excess = size - budget + note;
                size -= size_of(section);
                section.give_up(excess, floor);
                size += size_of(section);
            }
        }
    }
    sections.sort_by_key(|section| !section.leads);
    sections.iter().fold(title, |page, section| page + &section.render(overflow))
}
