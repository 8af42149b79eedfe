//! The buffers that a context makes on its device, and where in them each region of a program lies.

use tosa_aot_ir::memory::Image;
use tosa_aot_ir_gpu::{Program, Region};
use tosa_aot_runtime_vulkan::tables::{self, buffer, exchange};

use crate::data::{CValue, DataSection, Pointee, record};
use crate::sizes::Slot;
use crate::weights::WeightSection;

/// Every device allows an allocation of this size. The weights take as many as they need.
const LARGEST_BUFFER: u64 = 1 << 30;

/// What a kernel or the host is given the address of.
#[derive(Clone, Copy)]
pub enum Address {
    Status,
    Size(Slot),
    Within(Region, i64),
}

pub struct Buffers<'a> {
    program: &'a Program,
    /// Where the ports start in the exchange buffer.
    ports: u64,
    /// Where in the weights each of their buffers starts, and where the last ends.
    cuts: Vec<u64>,
}

impl<'a> Buffers<'a> {
    pub fn new(program: &'a Program, slots: usize) -> Self {
        let mut cuts = vec![0];
        for (start, piece) in &program.weights.pieces {
            let last = cuts[cuts.len() - 1];
            cuts.extend((*start > last && start + piece.len() as u64 > last + LARGEST_BUFFER).then_some(*start));
        }
        cuts.push(program.weights.bytes);
        Self { program, ports: exchange::ports(slots) as u64, cuts }
    }

    pub fn count(&self) -> usize {
        buffer::WEIGHTS + self.cuts.len() - 1
    }

    pub fn port_offset(&self, offset: i64) -> u64 {
        self.ports + offset as u64
    }

    /// A [`tables::Place`].
    pub fn place(&self, address: Address) -> CValue {
        let (buffer, offset) = match address {
            Address::Status => (buffer::EXCHANGE, exchange::STATUS as u64),
            Address::Size(slot) => (buffer::EXCHANGE, exchange::size(slot as usize) as u64),
            Address::Within(Region::Ports, offset) => (buffer::EXCHANGE, self.port_offset(offset)),
            Address::Within(Region::Workspace, offset) => (buffer::WORKSPACE, offset as u64),
            Address::Within(Region::Variables, offset) => (buffer::VARIABLES, offset as u64),
            Address::Within(Region::Weights, offset) => {
                let part = self.cuts[..self.cuts.len() - 1].partition_point(|&cut| cut <= offset as u64) - 1;
                (buffer::WEIGHTS + part, offset as u64 - self.cuts[part])
            }
        };
        record!(tables::Place { buffer: buffer, offset: offset })
    }

    /// The list of them, for rows of so many `addresses` in all.
    pub fn encode(&self, addresses: usize, data: &mut DataSection, section: &mut WeightSection) -> CValue {
        let Program { weights, variables, workspace_bytes, port_bytes, .. } = self.program;
        let mut all = vec![(0, Vec::new()); buffer::WEIGHTS];
        all[buffer::EXCHANGE].0 = self.ports + port_bytes;
        all[buffer::ROWS].0 = (addresses * size_of::<u64>()) as u64;
        all[buffer::WORKSPACE].0 = *workspace_bytes;
        let start = section.add(weights);
        let part = |cut: &[u64]| (cut[1] - cut[0], vec![(0, start + cut[0], (cut[1] - cut[0]) as usize)]);
        all.extend(self.cuts.windows(2).map(part));

        // These are stored without the zeros between them.
        let mut stored = Image::default();
        let places: Vec<_> =
            variables.pieces.iter().map(|(_, piece)| stored.append(Some(piece.clone()), piece.len())).collect();
        let start = section.add(&stored);
        let pieces = variables
            .pieces
            .iter()
            .zip(places)
            .map(|((offset, piece), place)| (*offset, start + place as u64, piece.len()));
        all[buffer::VARIABLES] = (variables.bytes, pieces.collect());

        data.list(all, |data, (bytes, pieces)| {
            let piece = |_: &mut DataSection, (offset, stored_at, length): (u64, u64, usize)| {
                record!(tables::Piece { offset: offset, bytes: CValue::span(Pointee::Weights(stored_at), length) })
            };
            record!(tables::Buffer { bytes: bytes, pieces: data.list(pieces, piece) })
        })
    }
}
