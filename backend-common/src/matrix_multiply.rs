//! A register tile's dot products as multiplies of small matrices (Arm's `smmla` and `bfmmla`), each of which does the
//! work of two.
//!
//! Two rows, two steps of the depth and four columns take four dot products. They become two
//! [`Instruction::MatrixMulAdd`], each of which sums into a 2x2 block. The loop carries the blocks, and the rows are
//! put back after it.
//!
//! ```text
//! row a:  a0 a1 a2 a3      ->      left block:   a0 a1 b0 b1
//! row b:  b0 b1 b2 b3              right block:  a2 a3 b2 b3
//! ```

use indexmap::IndexMap;
use tosa_aot_ir_cpu::loops::{Active, Address, Carried, DotKind, Instruction, Lane, Statement, Type, Value};

use crate::expand::Expander;
use crate::memory;

const LANES: u16 = 4;
/// The shuffles from two rows to two blocks, which also lead back.
const HALVES: [[u16; 4]; 2] = [[0, 1, 4, 5], [2, 3, 6, 7]];
/// The shuffles from two vectors that each hold two columns of two steps, as the weights are packed, to the steps.
const UNZIPS: [[u16; 4]; 2] = [[0, 2, 4, 6], [1, 3, 5, 7]];
/// With fewer in a loop, reordering the sums costs more than it saves.
const MIN_STEPS: i64 = 8;

/// A sum to which each iteration adds dot products of broadcast words and vectors.
struct Row {
    sum: Carried,
    /// Of the words of each two steps.
    inputs: Vec<Address>,
}

/// The kind and the weights of each step of the depth.
type Column = Vec<(DotKind, Value)>;

/// A loop's sums, by the weights that they share.
struct Tile {
    columns: IndexMap<Column, Vec<Row>>,
    /// In each column.
    rows: usize,
    /// Of the depth, in each iteration. It is even.
    steps: usize,
}

/// Two rows of a column, and the blocks that the loop carries in their place.
struct RowPair<'t> {
    column: &'t Column,
    rows: [&'t Row; 2],
    blocks: [Carried; 2],
}

impl<'a> Expander<'a> {
    /// Writes a loop with matrix multiplies and returns `true`, if it is a tile that suits them.
    pub fn try_matrix_multiply_loop(
        &mut self,
        index: Value,
        count: i64,
        carried: &[Carried],
        body: &'a [Statement],
    ) -> bool {
        if !self.capabilities.matrix_mul_add {
            return false;
        }
        let Some(tile) = self.match_tile(count, carried, body) else { return false };
        let mut pairs = self.pair_rows(&tile);
        self.builder.open_scope();
        for pair in &pairs {
            self.define_rows(pair.rows.map(|row| row.sum.current), pair.blocks.map(|block| block.current));
        }
        // It defines the weights and the addresses. The rest of it is dead.
        self.statements(body);
        for step in (0..tile.steps).step_by(2) {
            self.multiply_two_steps(step, &mut pairs);
        }
        let body = self.builder.close_scope();
        let carried = pairs.iter().flat_map(|pair| pair.blocks).collect();
        self.builder.push(Statement::For { index, count, varying: None, carried, body });
        for pair in &pairs {
            self.define_rows(pair.rows.map(|row| row.sum.result), pair.blocks.map(|block| block.result));
        }
        true
    }

    fn match_tile(&mut self, count: i64, carried: &[Carried], body: &'a [Statement]) -> Option<Tile> {
        for statement in body {
            match statement {
                Statement::Define(value, instruction) => self.definitions[*value] = Some(instruction),
                Statement::Prefetch { .. } => {}
                _ => return None,
            }
        }
        let mut columns: IndexMap<Column, Vec<Row>> = IndexMap::new();
        for &sum in carried {
            let (column, row) = self.match_row(sum)?;
            columns.entry(column).or_default().push(row);
        }
        let (steps, rows) = columns.first().map(|(column, rows)| (column.len(), rows.len()))?;
        let is_rectangle = columns.iter().all(|(column, others)| column.len() == steps && others.len() == rows);
        if !is_rectangle || rows < 2 || count * (steps as i64) < MIN_STEPS {
            return None;
        }
        Some(Tile { columns, rows, steps })
    }

    fn match_row(&self, sum: Carried) -> Option<(Column, Row)> {
        let (mut column, mut words, mut value) = (Column::new(), Vec::new(), sum.next);
        while value != sum.current {
            let &Instruction::Dot(kind, before, input, weights) = self.definitions[value]? else { return None };
            let &Instruction::Splat(word) = self.definitions[input]? else { return None };
            let &Instruction::Load { address, lanes } = self.definitions[word]? else { return None };
            let has_matrices = matches!(kind, DotKind::U8I8 | DotKind::I8I8 | DotKind::Bf16);
            if lanes != Active::All || !has_matrices || !self.capabilities.dots.contains(&kind) {
                return None;
            }
            column.insert(0, (kind, weights));
            words.insert(0, address);
            value = before;
        }
        let adjacent = |pair: &[Address]| match *pair {
            [first, second] => (second == Address { offset: first.offset + 4, ..first }).then_some(first),
            _ => None,
        };
        let inputs = words.chunks(2).map(adjacent).collect::<Option<_>>()?;
        let is_one_kind = column.iter().all(|&(kind, _)| kind == column[0].0);
        let is_packed = column.chunks(2).all(|steps| self.zipped(steps).is_some());
        (self.builder.type_of(sum.current).lanes == LANES && is_one_kind && is_packed)
            .then_some((column, Row { sum, inputs }))
    }

    /// The two vectors that the weights of two steps are taken from.
    fn zipped(&self, steps: &[(DotKind, Value)]) -> Option<[Value; 2]> {
        let sources = |step: usize| match self.definitions[steps.get(step)?.1]? {
            Instruction::Shuffle(first, second, picks) if *picks == UNZIPS[step] => Some([*first, *second]),
            _ => None,
        };
        sources(0).filter(|&both| sources(1) == Some(both))
    }

    /// Columns go outermost, so that each vector of weights is used up at once. An odd row is paired with itself.
    fn pair_rows<'t>(&mut self, tile: &'t Tile) -> Vec<RowPair<'t>> {
        let mut pairs = Vec::new();
        for (column, rows) in &tile.columns {
            for first in (0..tile.rows).step_by(2) {
                let rows = [&rows[first], &rows[(first + 1).min(tile.rows - 1)]];
                let blocks = self.shuffle_twice(rows.map(|row| row.sum.initial), HALVES).map(|initial| {
                    let ty = self.builder.type_of(initial);
                    let (current, result) = (self.builder.new_value(ty), self.builder.new_value(ty));
                    Carried { initial, current, next: current, result }
                });
                pairs.push(RowPair { column, rows, blocks });
            }
        }
        pairs
    }

    /// Adds the products of `step` and of the step after it to every block.
    fn multiply_two_steps(&mut self, step: usize, pairs: &mut [RowPair]) {
        let mut loaded = IndexMap::new();
        for RowPair { column, rows, blocks } in pairs {
            let addresses = rows.map(|row| row.inputs[step / 2]);
            let input = *loaded.entry(addresses).or_insert_with(|| self.load_two_rows(addresses));
            for (block, weights) in blocks.iter_mut().zip(self.zipped(&column[step..step + 2]).expect("packed weights"))
            {
                let product = Instruction::MatrixMulAdd(column[step].0, block.next, input, weights);
                block.next = self.builder.pure(product, self.builder.type_of(block.next));
            }
        }
    }

    fn load_two_rows(&mut self, addresses: [Address; 2]) -> Value {
        let words = Type::new(Lane::I32, 2);
        let [first, second] = addresses.map(|address| memory::load(&mut self.builder, address, 0, words));
        self.builder.shuffle(first, second, (0..4).collect())
    }

    fn shuffle_twice(&mut self, [a, b]: [Value; 2], picks: [[u16; 4]; 2]) -> [Value; 2] {
        picks.map(|picks| self.builder.shuffle(a, b, picks.into()))
    }

    /// Defines the sums of two rows from their blocks.
    fn define_rows(&mut self, [first, second]: [Value; 2], [left, right]: [Value; 2]) {
        self.builder.push(Statement::Define(first, Instruction::Shuffle(left, right, HALVES[0].into())));
        if second != first {
            self.builder.push(Statement::Define(second, Instruction::Shuffle(left, right, HALVES[1].into())));
        }
    }
}
