//! The attributes of dialects, which MLIR keeps as text while the dialects are not loaded.

use super::Cursor;
use crate::tree::{Attribute, Type};

/// Reads `#dialect<kind CASE>`, `#dialect.kind<CASE>` and `#dialect.kind<name = 1, list = [2, 3]>`.
pub fn dialect_attribute(text: &str) -> Attribute {
    structure(&mut Cursor::new(text.as_bytes())).unwrap_or_else(|| Attribute::Opaque(text.into()))
}

fn structure(cursor: &mut Cursor) -> Option<Attribute> {
    let has_kind = cursor.token().ok()?.contains(&b'.');
    cursor.expect("<").ok()?;
    if !has_kind {
        cursor.word().ok()?;
        cursor.eat("<");
    }
    let mut entries = Vec::new();
    while !cursor.at(">") {
        let name = cursor.word().ok()?;
        if entries.is_empty() && cursor.at(">") {
            return Some(Attribute::String(name.into()));
        }
        cursor.expect("=").ok()?;
        entries.push((name, if cursor.eat("[") { list(cursor)? } else { single(cursor)? }));
        cursor.eat(",");
    }
    Some(Attribute::Dictionary(entries.into_iter().collect()))
}

fn list(cursor: &mut Cursor) -> Option<Attribute> {
    let mut items = Vec::new();
    while !cursor.eat("]") {
        items.push(single(cursor)?);
        cursor.eat(",");
    }
    Some(Attribute::List(items.into()))
}

fn single(cursor: &mut Cursor) -> Option<Attribute> {
    let Ok(word) = cursor.word() else { return cursor.integer().ok().map(Attribute::Int) };
    Some(match (word.parse::<bool>(), Type::from_spelling(word)) {
        (Ok(flag), _) => Attribute::Int(flag.into()),
        (_, ty @ Type::Element(_)) => Attribute::Type(ty),
        _ => Attribute::String(word.into()),
    })
}
