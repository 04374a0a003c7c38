//! Sharing out an agent's limit on text, so that one policy's long text cannot hide another's.

use crate::model::TextLimit;

/// Kept back for what we put around each text.
const OVERHEAD: usize = 4;
/// Kept back for what we and the agent put around them all.
const MARGIN: usize = 200;
/// Room for the line that marks a cut.
const MARK: usize = 60;

/// One policy's text for the model.
pub struct Contribution<'a> {
    pub policy: &'a str,
    pub text: String,
}

/// Cuts the longest texts to one size, at which all of them fit. Gives the policies whose texts were cut.
///
/// `elsewhere` are texts that go into the same reply, and are cut by another call of this function.
pub fn share<'a>(limit: TextLimit, texts: &mut [Contribution<'a>], elsewhere: &[String]) -> Vec<&'a str> {
    let all = texts.iter().map(|own| &own.text).chain(elsewhere);
    let sizes: Vec<usize> = all.map(|text| limit.measure(text)).collect();
    let room = limit.size().saturating_sub(MARGIN + OVERHEAD * sizes.len());
    let Some(share) = largest_share(sizes, room) else {
        return Vec::new();
    };
    let mut were_cut = Vec::new();
    for own in texts.iter_mut().filter(|own| limit.measure(&own.text) > share) {
        own.text = without_middle(limit, &own.text, share);
        were_cut.push(own.policy);
    }
    were_cut
}

/// What a short text leaves of its equal share goes to the longer ones. `None` if all fit whole.
fn largest_share(mut sizes: Vec<usize>, mut room: usize) -> Option<usize> {
    sizes.sort_unstable();
    for (index, size) in sizes.iter().enumerate() {
        let equal_share = room / (sizes.len() - index);
        if *size > equal_share {
            return Some(equal_share);
        }
        room -= size;
    }
    None
}

/// Both ends are kept: a report starts with what it is about, and ends with the result.
fn without_middle(limit: TextLimit, text: &str, size: usize) -> String {
    let half = size.saturating_sub(MARK) / 2;
    let head_end = bytes_that_fit(limit, text.chars(), half);
    let tail_start = text.len() - bytes_that_fit(limit, text.chars().rev(), half);
    let left_out = text[head_end..tail_start].chars().count();
    format!(
        "{}\n[wasmhook left out {left_out} characters here]\n{}",
        &text[..head_end],
        &text[tail_start..]
    )
}

fn bytes_that_fit(limit: TextLimit, chars: impl Iterator<Item = char>, mut room: usize) -> usize {
    let mut bytes = 0;
    for c in chars {
        let Some(left) = room.checked_sub(limit.measure_char(c)) else {
            break;
        };
        room = left;
        bytes += c.len_utf8();
    }
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_texts_leave_their_room_to_long_ones() {
        for (sizes, expected) in [
            (vec![], None),
            (vec![60, 40], None),
            (vec![101], Some(100)),
            (vec![500, 10], Some(90)),
            (vec![500, 10, 50], Some(45)),
        ] {
            assert_eq!(largest_share(sizes.clone(), 100), expected, "{sizes:?}");
        }
    }

    #[test]
    fn a_cut_text_keeps_both_ends_and_fits_in_any_script() {
        for limit in [TextLimit::Bytes(1000), TextLimit::Characters(1000)] {
            for filler in ["x", "é", "語", "🙂"] {
                let long = format!("start{}end", filler.repeat(2000));
                let mut texts =
                    [("a", long), ("b", "short".into())].map(|(policy, text)| Contribution { policy, text });
                assert_eq!(share(limit, &mut texts, &["y".repeat(100)]), ["a"]);
                let [a, b] = texts.map(|own| own.text);
                assert!(a.starts_with("start") && a.ends_with("end"), "{a}");
                assert_eq!(b, "short");
                assert!((600..800).contains(&(limit.measure(&a) + 105)), "{limit:?} {filler}");
            }
        }
    }
}
