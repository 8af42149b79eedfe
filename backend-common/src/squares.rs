//! A tile's dot products as products of small matrices, each of which does the work of two.
//!
//! Two rows, two steps of the depth and four columns take four dot products. They become two [`Instruction::DotSquare`],
//! one for columns 0 and 1 and one for columns 2 and 3. The loop carries its sums in that order, and they are put back
//! after it.

use indexmap::IndexMap;
use tosa_aot_ir_cpu::loops::{Active, Address, Carried, DotKind, Instruction, Lane, Statement, Type, Value};

use crate::expand::Expander;
use crate::memory;

const SUMS: Type = Type { lane: Lane::I32, lanes: 4 };
/// Swaps between two rows and two squares, either way.
const HALVES: [[u16; 4]; 2] = [[0, 1, 4, 5], [2, 3, 6, 7]];
/// From two steps of four columns to two columns of both steps.
const ZIPS: [[u16; 4]; 2] = [[0, 4, 1, 5], [2, 6, 3, 7]];
/// With fewer in a loop, reordering the sums costs more than it saves.
const FEWEST_STEPS: i64 = 8;

/// A sum to which each iteration adds dot products of broadcast words and vectors.
struct Row {
    sum: Carried,
    /// Of the words of each two steps.
    inputs: Vec<Address>,
}

/// The kind and the weights of each step.
type Column = Vec<(DotKind, Value)>;

impl<'a> Expander<'a> {
    /// Writes a loop with squares, if it is a tile that has them.
    pub fn square_loop(&mut self, index: Value, count: i64, carried: &[Carried], body: &'a [Statement]) -> Option<()> {
        if !self.native.dot_squares || carried.is_empty() {
            return None;
        }
        for statement in body {
            match statement {
                Statement::Define(value, instruction) => self.definitions[*value] = Some(instruction),
                Statement::Prefetch { .. } => {}
                _ => return None,
            }
        }
        let mut columns: IndexMap<Column, Vec<Row>> = IndexMap::new();
        for &sum in carried {
            let (column, row) = self.row(sum)?;
            columns.entry(column).or_default().push(row);
        }
        let (steps, rows) = columns.first().map(|(column, rows)| (column.len(), rows.len()))?;
        let is_even = columns.iter().all(|(column, others)| (column.len(), others.len()) == (steps, rows));
        if !is_even || rows < 2 || count * (steps as i64) < FEWEST_STEPS {
            return None;
        }

        // Rows go outermost, so that each input is used up at once. An odd row is paired with itself.
        let mut pairs = Vec::new();
        for first in (0..rows).step_by(2) {
            for (column, members) in &columns {
                let members = [&members[first], &members[(first + 1).min(rows - 1)]];
                let squares = self.pick(members.map(|row| row.sum.initial), HALVES).map(|initial| {
                    let [current, result] = [(); 2].map(|()| self.builder.new_value(SUMS));
                    Carried { initial, current, next: current, result }
                });
                pairs.push((column, members, squares));
            }
        }
        self.builder.open_scope();
        for (_, members, squares) in &pairs {
            self.restore(members.map(|row| row.sum.current), squares.map(|square| square.current));
        }
        // It defines the weights and the addresses. The rest of it is dead.
        self.statements(body);
        for step in (0..steps).step_by(2) {
            let mut loaded = IndexMap::new();
            let zipped: IndexMap<_, _> =
                columns.keys().map(|column| (column, self.pick([column[step].1, column[step + 1].1], ZIPS))).collect();
            for (column, members, squares) in &mut pairs {
                let addresses = members.map(|row| row.inputs[step / 2]);
                let input = *loaded.entry(addresses).or_insert_with(|| self.two_rows(addresses));
                for (square, weights) in squares.iter_mut().zip(zipped[*column]) {
                    let product = Instruction::DotSquare(column[step].0, square.next, input, weights);
                    square.next = self.builder.pure(product, SUMS);
                }
            }
        }
        let (body, carried) = (self.builder.close_scope(), pairs.iter().flat_map(|&(.., squares)| squares).collect());
        self.builder.push(Statement::For { index, count, carried, body });
        for (_, members, squares) in &pairs {
            self.restore(members.map(|row| row.sum.result), squares.map(|square| square.result));
        }
        Some(())
    }

    fn row(&self, sum: Carried) -> Option<(Column, Row)> {
        let (mut column, mut words, mut value) = (Column::new(), Vec::new(), sum.next);
        while value != sum.current {
            let &Instruction::Dot(kind, before, input, weights) = self.definitions[value]? else { return None };
            let &Instruction::Splat(word) = self.definitions[input]? else { return None };
            let &Instruction::Load { address, lanes } = self.definitions[word]? else { return None };
            (lanes == Active::All && kind != DotKind::I16I16).then_some(())?;
            column.insert(0, (kind, weights));
            words.insert(0, address);
            value = before;
        }
        let adjacent = |pair: &[Address]| match *pair {
            [first, second] => (second == Address { offset: first.offset + 4, ..first }).then_some(first),
            _ => None,
        };
        let inputs = words.chunks(2).map(adjacent).collect::<Option<_>>()?;
        let is_uniform = column.iter().all(|&(kind, _)| kind == column[0].0);
        (self.builder.type_of(sum.current) == SUMS && is_uniform).then_some((column, Row { sum, inputs }))
    }

    fn two_rows(&mut self, addresses: [Address; 2]) -> Value {
        let [first, second] = addresses.map(|address| memory::load(&mut self.builder, address, 0, SUMS.with_lanes(2)));
        self.builder.shuffle(first, second, (0..4).collect())
    }

    fn pick(&mut self, [a, b]: [Value; 2], picks: [[u16; 4]; 2]) -> [Value; 2] {
        picks.map(|picks| self.builder.shuffle(a, b, picks.into()))
    }

    /// Defines the sums of two rows from their squares.
    fn restore(&mut self, rows: [Value; 2], [left, right]: [Value; 2]) {
        for (row, picks) in rows.into_iter().zip(HALVES).take(if rows[0] == rows[1] { 1 } else { 2 }) {
            self.builder.push(Statement::Define(row, Instruction::Shuffle(left, right, picks.into())));
        }
    }
}
