//! Keeps the two ends of an output of any length.

/// Text that arrives as bytes, cut to its first and last characters. Only those are decoded.
pub(super) struct Ends {
    limit: usize,
    /// The start and the end, each long enough for half of `limit` however wide its characters are.
    kept: Vec<u8>,
    /// How many bytes are gone from between the two.
    forgotten: u64,
}

impl Ends {
    pub fn new(limit: usize) -> Self {
        Self {
            limit,
            kept: Vec::new(),
            forgotten: 0,
        }
    }

    pub fn push(&mut self, piece: &[u8]) {
        self.kept.extend_from_slice(piece);
        let side = self.limit.div_ceil(2).saturating_mul(char::MAX_LEN_UTF8);
        if self.kept.len() / 3 > side {
            self.forgotten += self.kept.drain(side..self.kept.len() - side).len() as u64;
        }
    }

    pub fn finish(self) -> String {
        let Self {
            limit,
            kept,
            forgotten,
        } = self;
        let widths: Vec<_> = character_widths(&kept).collect();
        if forgotten == 0 && widths.len() <= limit {
            return String::from_utf8_lossy(&kept).into_owned();
        }
        let head: usize = widths.iter().take(limit.div_ceil(2)).sum();
        let tail: usize = widths.iter().rev().take(limit / 2).sum();
        format!(
            "{}\n[{} bytes dropped: use grep, head or tail to see less]\n{}",
            String::from_utf8_lossy(&kept[..head]),
            forgotten + (kept.len() - head - tail) as u64,
            String::from_utf8_lossy(&kept[kept.len() - tail..]),
        )
    }
}

/// How many of `bytes` each character takes. A piece that is not UTF-8 becomes one character.
fn character_widths(bytes: &[u8]) -> impl Iterator<Item = usize> {
    bytes.utf8_chunks().flat_map(|chunk| {
        let invalid = Some(chunk.invalid().len()).filter(|width| *width > 0);
        chunk.valid().chars().map(char::len_utf8).chain(invalid)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_cutting_the_whole_text_however_it_arrives() {
        let mut random = fastrand::Rng::with_seed(7);
        let alphabet: [&[u8]; 8] = [
            b"a",
            b"\n",
            "é".as_bytes(),
            "語".as_bytes(),
            "🦀".as_bytes(),
            b"\xff",
            b"\x80",
            b"\xe8\xaa",
        ];
        for _ in 0..2000 {
            let limit = random.usize(1..30);
            let bytes: Vec<u8> = (0..random.usize(..120))
                .flat_map(|_| alphabet[random.usize(..alphabet.len())])
                .copied()
                .collect();
            let mut ends = Ends::new(limit);
            bytes
                .chunks(random.usize(1..90))
                .for_each(|piece| ends.push(piece));

            let whole: Vec<char> = String::from_utf8_lossy(&bytes).chars().collect();
            let widths: Vec<_> = character_widths(&bytes).collect();
            let expected = if whole.len() <= limit {
                String::from_iter(&whole)
            } else {
                let middle = limit.div_ceil(2)..whole.len() - limit / 2;
                format!(
                    "{}\n[{} bytes dropped: use grep, head or tail to see less]\n{}",
                    String::from_iter(&whole[..middle.start]),
                    widths[middle.clone()].iter().sum::<usize>(),
                    String::from_iter(&whole[middle.end..]),
                )
            };
            assert_eq!(ends.finish(), expected);
        }
    }

    #[test]
    fn memory_does_not_grow() {
        let mut ends = Ends::new(2000);
        (0..2000).for_each(|_| ends.push(&[b'x'; 5000]));
        assert!(ends.kept.capacity() < 64 << 10);
    }
}
