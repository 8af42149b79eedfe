//! Reads `loc(...)` for the layer that it names.

use rustc_hash::FxHashMap;
use tosa_aot_ir::Location;

use super::Cursor;
use crate::tree::Layer;

#[derive(Default)]
pub struct Layers<'a> {
    aliases: FxHashMap<&'a [u8], Layer>,
    /// The `loc(...)` of the operation at each place. It may use an alias that is defined after it.
    written: FxHashMap<Location, Cursor<'a>>,
}

impl<'a> Layers<'a> {
    /// `text` is at what follows the `=`.
    pub fn note_alias(&mut self, name: &'a [u8], text: Cursor<'a>) {
        if text.at("loc") {
            self.aliases.insert(name, self.read(text));
        }
    }

    /// `text` is at what follows the operation.
    pub fn note_operation(&mut self, place: Location, text: Cursor<'a>) {
        if text.at("loc") {
            self.written.insert(place, text);
        }
    }

    pub fn of_operation(&self, place: Location) -> Layer {
        self.written.get(&place).map_or_else(Layer::default, |&text| self.read(text))
    }

    /// Whatever form a location has, its names and its frames are strings, and a frame's has a line after it.
    fn read(&self, mut text: Cursor<'a>) -> Layer {
        let (mut layer, mut depth) = (Layer::default(), 0usize);
        text.eat("loc");
        while let Ok(token) = text.token() {
            match token {
                b"(" => depth += 1,
                _ if depth == 0 => break,
                b")" if depth == 1 => break,
                b")" => depth -= 1,
                [b'"', string @ .., b'"'] => {
                    let (string, line) = (String::from_utf8_lossy(string), text.eat(":").then(|| text.integer()));
                    layer =
                        layer.or(line.map_or_else(|| Layer::named(&string), |it| Layer::at(&string, it.unwrap_or(0))));
                }
                _ => layer = layer.or(self.aliases.get(token).cloned().unwrap_or_default()),
            }
        }
        layer
    }
}
