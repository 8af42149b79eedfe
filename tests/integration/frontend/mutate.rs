//! Changes a model's text so that its syntax stays right, and the model often stays valid.

use std::ops::Range;

use rand::Rng;
use rand::seq::{IndexedRandom, IteratorRandom};

/// Each word may stand for the others of its line.
const FAMILIES: &[&str] = &[
    "i1 i4 i8 i16 i32 i48 i64 ui8 ui16 ui32 ui64 f8E4M3FN f8E5M2 f16 bf16 f32 f64",
    "true false",
    "PROPAGATE IGNORE",
    "SINGLE_ROUND INEXACT_ROUND DOUBLE_ROUND",
    "BILINEAR NEAREST_NEIGHBOR",
    "add sub maximum minimum pow intdiv bitwise_and bitwise_or bitwise_xor logical_and logical_xor logical_left_shift \
     logical_right_shift equal greater greater_equal table gather",
    "abs bitwise_not cast ceil clz cos erf exp floor identity log logical_not reciprocal rsqrt sigmoid sin tanh rfft2d",
    "argmax concat reverse reduce_all reduce_any reduce_max reduce_min reduce_product reduce_sum",
    "conv2d depthwise_conv2d",
    "avg_pool2d max_pool2d",
    "reshape tile",
];

const SMALL: &str = "0 1 1 2 2 3 4 5 7 8 9 16 17 33";
const EDGES: &str = "-1 -2 -128 127 255 2048 32768 65537 2147483647 -2147483648 4294967296 1099511627776 \
                     9223372036854775807 -9223372036854775808";

pub fn mutate(text: &str, random: &mut impl Rng) -> String {
    let mut lines: Vec<_> = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    let code = lines.join("\n");
    if lines.is_empty() {
        return code;
    }
    let [first, second] = [(); 2].map(|()| random.random_range(0..lines.len()));
    match random.random_range(0..20) {
        0 => drop(lines.remove(first)),
        1 => lines.swap(first, second),
        2..10 => return replace_word(&forget_shapes(&code), random),
        _ => return replace_word(&code, random),
    }
    lines.join("\n")
}

/// Replaces a word with another of its kind, once or everywhere.
fn replace_word(code: &str, random: &mut impl Rng) -> String {
    let words = words(code);
    for _ in 0..100 {
        let Some(chosen) = words.choose(random) else { break };
        let word = &code[chosen.clone()];
        let choices: Vec<_> = if word.parse::<i64>().is_ok() {
            if random.random_bool(0.8) { SMALL } else { EDGES }.split(' ').collect()
        } else if word.starts_with('%') {
            words.iter().map(|other| &code[other.clone()]).filter(|other| other.starts_with('%')).collect()
        } else {
            let family = FAMILIES.iter().find(|family| family.split(' ').any(|member| member == word));
            family.iter().flat_map(|family| family.split(' ')).collect()
        };
        let Some(other) = choices.into_iter().filter(|&other| other != word).choose(random) else { continue };
        let is_everywhere = random.random() && !word.starts_with('%');
        let places = words.iter().filter(|&place| place == chosen || (is_everywhere && &code[place.clone()] == word));
        return replace(code, places.cloned(), other);
    }
    code.to_owned()
}

/// Names and numbers. Each extent of a shape is a word, and so is each part of `tosa.add`.
fn words(code: &str) -> Vec<Range<usize>> {
    let (bytes, mut words, mut start) = (code.as_bytes(), Vec::new(), 0);
    let run =
        |from: usize, belongs: fn(&u8) -> bool| from + bytes[from..].iter().take_while(|byte| belongs(byte)).count();
    while start < bytes.len() {
        let end = match bytes[start..] {
            [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..] => run(start + 1, u8::is_ascii_digit),
            [b'x', ..] => start,
            [b'%' | b'a'..=b'z' | b'A'..=b'Z', ..] => {
                run(start + 1, |&byte| byte.is_ascii_alphanumeric() || byte == b'_')
            }
            _ => start,
        };
        words.extend((end > start).then_some(start..end));
        start = end.max(start + 1);
    }
    words
}

/// Leaves the shapes of results to inference, so that they follow a changed attribute or argument.
fn forget_shapes(code: &str) -> String {
    let types = code.match_indices("tensor<").filter_map(|(start, opening)| {
        let (ty, _) = code[start..].split_once('>')?;
        let extents = ty[opening.len()..].find(|c: char| !c.is_ascii_digit() && c != 'x')?;
        let is_constant = code[..start].ends_with("> : ");
        let is_argument = code.split("%arg").skip(1).any(|rest| {
            rest.trim_start_matches(|c: char| c.is_ascii_digit())
                .strip_prefix(": ")
                .is_some_and(|it| it.starts_with(ty))
        });
        let start = start + opening.len();
        (extents > 0 && !is_constant && !is_argument).then_some(start..start + extents)
    });
    replace(code, types, "*x")
}

fn replace(code: &str, places: impl Iterator<Item = Range<usize>>, with: &str) -> String {
    let (mut text, mut copied) = (String::new(), 0);
    for place in places {
        text.extend([&code[copied..place.start], with]);
        copied = place.end;
    }
    text + &code[copied..]
}
