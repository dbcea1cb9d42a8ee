//! Keeps the two ends of an output of any length.

use encoding_rs::{Decoder, UTF_8};

use crate::text::split_at_char;

/// Text that arrives as bytes, cut to its first and last characters.
pub(super) struct Ends {
    limit: usize,
    head: String,
    head_chars: usize,
    /// At least the last `limit / 2` characters after `head`.
    tail: String,
    total_chars: u64,
    decoder: Decoder,
}

impl Ends {
    pub fn new(limit: usize) -> Self {
        Self {
            limit,
            head: String::new(),
            head_chars: 0,
            tail: String::new(),
            total_chars: 0,
            decoder: UTF_8.new_decoder_without_bom_handling(),
        }
    }

    pub fn push(&mut self, piece: &[u8]) {
        self.decode(piece, false);
    }

    fn decode(&mut self, piece: &[u8], is_last: bool) {
        let room = self.decoder.max_utf8_buffer_length(piece.len());
        let mut text = String::with_capacity(room.unwrap_or_default());
        _ = self.decoder.decode_to_string(piece, &mut text, is_last);
        self.push_text(&text);
    }

    fn push_text(&mut self, text: &str) {
        self.total_chars += text.chars().count() as u64;
        let room = self.limit.div_ceil(2) - self.head_chars;
        let (head, rest) = split_at_char(text, room);
        self.head.push_str(head);
        self.head_chars += head.chars().count();

        let needed = (self.limit / 2).saturating_mul(char::MAX_LEN_UTF8);
        let surplus = |text: &str| text.floor_char_boundary(text.len().saturating_sub(needed));
        self.tail.push_str(&rest[surplus(rest)..]);
        if self.tail.len() / 2 > needed {
            self.tail.drain(..surplus(&self.tail));
        }
    }

    pub fn finish(mut self) -> String {
        self.decode(&[], true);
        let Self {
            limit, head, tail, ..
        } = self;
        let dropped = self.total_chars.saturating_sub(limit as u64);
        if dropped == 0 {
            return head + &tail;
        }
        let start = tail
            .char_indices()
            .rev()
            .take(limit / 2)
            .last()
            .map_or(tail.len(), |(at, _)| at);
        let tail = &tail[start..];
        format!(
            "{head}\n[{dropped} characters dropped: use grep, head or tail to see less]\n{tail}"
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_cutting_the_whole_text_however_it_arrives() {
        let mut random = fastrand::Rng::with_seed(7);
        let alphabet: [&[u8]; 7] = [
            b"a",
            b"\n",
            "é".as_bytes(),
            "語".as_bytes(),
            "🦀".as_bytes(),
            b"\xff",
            b"\xe8\xaa",
        ];
        for _ in 0..2000 {
            let limit = random.usize(1..30);
            let bytes: Vec<u8> = (0..random.usize(..120))
                .flat_map(|_| alphabet[random.usize(..7)])
                .copied()
                .collect();
            let mut ends = Ends::new(limit);
            bytes
                .chunks(random.usize(1..90))
                .for_each(|piece| ends.push(piece));

            let whole: Vec<char> = String::from_utf8_lossy(&bytes).chars().collect();
            let expected = match whole.len().saturating_sub(limit) {
                0 => String::from_iter(&whole),
                dropped => format!(
                    "{}\n[{dropped} characters dropped: use grep, head or tail to see less]\n{}",
                    String::from_iter(&whole[..limit.div_ceil(2)]),
                    String::from_iter(&whole[whole.len() - limit / 2..]),
                ),
            };
            assert_eq!(ends.finish(), expected);
        }
    }

    #[test]
    fn memory_does_not_grow() {
        let mut ends = Ends::new(2000);
        (0..2000).for_each(|_| ends.push(&[b'x'; 5000]));
        assert!(ends.head.capacity() + ends.tail.capacity() < 64 << 10);
    }
}
