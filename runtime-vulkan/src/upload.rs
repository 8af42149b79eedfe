//! Fills the device's buffers, a piece at a time, through the memory that the host has mapped.

use crate::abi::Status;
use crate::commands::BEFORE;
use crate::device::Device;
use crate::entry::TOSA_AOT_TABLES;
use crate::tables::buffer;
use crate::vk::Handle;

impl Device {
    pub fn upload_all(&self) -> Result<(), Status> {
        let rows = &*TOSA_AOT_TABLES.rows;
        self.upload(buffer::ROWS, 0, size_of::<u64>() * rows.len(), |done, bytes| {
            let places = rows.iter().skip(done / size_of::<u64>()).take(bytes / size_of::<u64>());
            for (index, place) in places.enumerate() {
                // SAFETY: the mapping is aligned, and has room for `bytes`.
                unsafe { self.mapped.cast::<u64>().add(index).write(self.buffer(place.buffer).address + place.offset) };
            }
        })?;
        (buffer::WEIGHTS..TOSA_AOT_TABLES.buffers.len()).try_for_each(|index| self.upload_pieces(index))?;
        self.reset_variables()
    }

    pub fn reset_variables(&self) -> Result<(), Status> {
        let variables = self.buffer(buffer::VARIABLES).handle;
        if variables != 0 {
            self.submit(&[self.record(BEFORE, |recorder| recorder.clear(variables))?])?;
        }
        self.upload_pieces(buffer::VARIABLES)
    }

    /// The buffer whose memory is mapped.
    pub fn mapped_buffer(&self) -> Handle {
        if self.staging.handle != 0 { self.staging.handle } else { self.buffer(buffer::EXCHANGE).handle }
    }

    fn upload_pieces(&self, index: usize) -> Result<(), Status> {
        TOSA_AOT_TABLES.buffers.get(index).iter().flat_map(|own| own.pieces.iter()).try_for_each(|piece| {
            // SAFETY: the piece has so many bytes left, and the mapping has room for them.
            let write =
                |done, bytes| unsafe { self.mapped.copy_from_nonoverlapping(piece.bytes.as_ptr().add(done), bytes) };
            self.upload(index, piece.offset, piece.bytes.len(), write)
        })
    }

    /// `write` puts in the mapping, after so many bytes that are done, so many more.
    fn upload(&self, index: usize, offset: u64, total: usize, write: impl Fn(usize, usize)) -> Result<(), Status> {
        let (mut done, target) = (0, self.buffer(index).handle);
        while done < total {
            let bytes = (total - done).min(self.mapped_bytes as usize);
            write(done, bytes);
            let commands = self.record(BEFORE, |recorder| {
                recorder.copy(self.mapped_buffer(), 0, target, offset + done as u64, bytes as u64)
            })?;
            self.submit(&[commands])?;
            done += bytes;
        }
        Ok(())
    }
}
