//! The attributes of dialects, which MLIR keeps as text while the dialects are not loaded.

use super::Cursor;
use crate::tree::{Attribute, Type};

/// Reads `#dialect<kind CASE>`, `#dialect.kind<CASE>` and `#dialect.kind<name = 1, list = [2, 3]>`.
pub fn dialect_attribute(text: &str) -> Attribute {
    structure(&mut Cursor::new(text.as_bytes()), true).unwrap_or_else(|| Attribute::Opaque(text.into()))
}

/// A field of the outermost may be such an attribute itself.
fn structure(cursor: &mut Cursor, is_outermost: bool) -> Option<Attribute> {
    let has_kind = cursor.token().ok()?.contains(&b'.');
    cursor.expect("<").ok()?;
    let mut brackets = 1;
    if !has_kind {
        cursor.word().ok()?;
        brackets += usize::from(cursor.eat("<"));
    }
    let close = |cursor: &mut Cursor| (0..brackets).all(|_| cursor.eat(">"));
    let mut entries = Vec::new();
    while !cursor.at(">") {
        let name = cursor.word().ok()?;
        if entries.is_empty() && cursor.at(">") {
            return close(cursor).then(|| Attribute::String(name.into()));
        }
        cursor.expect("=").ok()?;
        let value = match cursor.peek()? {
            b'[' => list(cursor),
            b'#' if is_outermost => structure(cursor, false),
            _ => single(cursor),
        };
        entries.push((name, value?));
        cursor.eat(",");
    }
    close(cursor).then(|| Attribute::Dictionary(entries.into_iter().collect()))
}

fn list(cursor: &mut Cursor) -> Option<Attribute> {
    cursor.expect("[").ok()?;
    let mut items = Vec::new();
    while !cursor.eat("]") {
        items.push(single(cursor)?);
        cursor.eat(",");
    }
    Some(Attribute::List(items.into()))
}

fn single(cursor: &mut Cursor) -> Option<Attribute> {
    let Ok(word) = cursor.word() else {
        let number = std::str::from_utf8(cursor.token().ok()?).ok()?;
        return number.parse().map(Attribute::Int).or_else(|_| number.parse().map(Attribute::Float)).ok();
    };
    Some(match (word.parse::<bool>(), Type::from_spelling(word)) {
        (Ok(flag), _) => Attribute::Int(flag.into()),
        (_, ty @ Type::Element(_)) => Attribute::Type(ty),
        _ => Attribute::String(word.into()),
    })
}
