//! The CPU time that Linux's control groups allow a process, as in a container with a limit.
//!
//! The hierarchies are looked for where systemd, Docker and Kubernetes mount them. A container may see only its own
//! group there, under whatever path. That is found too, as the last ancestor.

use core::ffi::CStr;
use core::mem::MaybeUninit;
use core::num::NonZeroU64;

/// Reads the start of the file that the first of these bytes name, up to a zero. Returns how much it has read.
pub trait ReadFile: Fn(*const u8, &mut [MaybeUninit<u8>]) -> usize + Copy {}

impl<F: Fn(*const u8, &mut [MaybeUninit<u8>]) -> usize + Copy> ReadFile for F {}

const ROOM: usize = 2048;

/// The least quota of the process's groups and their ancestors, in CPUs and rounded up, if that is below `cpus`.
pub fn within_quota(mut cpus: u32, read: impl ReadFile) -> u32 {
    let mut groups = [MaybeUninit::uninit(); ROOM];
    // Each line is `number:controllers:path`. Version 2 lists no controllers.
    let (mut rest, mut field, mut is_version_1) =
        (contents(read, c"/proc/self/cgroup".as_ptr().cast(), &mut groups), 0, false);
    let mut path = Path { bytes: [MaybeUninit::uninit(); ROOM], length: 0 };
    while let [byte, after @ ..] = rest {
        match (field, byte) {
            (_, b'\n') => {
                cpus = cpus.min(path.quota(is_version_1, read));
                (field, path.length, is_version_1) = (0, 0, false);
            }
            (2, _) => {
                // Each ancestor has its turn as the path grows past it.
                if *byte == b'/' {
                    cpus = cpus.min(path.quota(is_version_1, read));
                }
                path.push(*byte);
            }
            (0 | 1, b':' | b',') => {
                is_version_1 |= matches!(after, [b'c', b'p', b'u', b',' | b':', ..]);
                field += usize::from(*byte == b':');
                path.length = 0;
                path.extend(c"/sys/fs/cgroup");
                if is_version_1 {
                    path.extend(c"/cpu");
                }
            }
            _ => {}
        }
        rest = after;
    }
    cpus.max(1)
}

/// Bytes that do not fit are dropped.
struct Path {
    bytes: [MaybeUninit<u8>; ROOM],
    length: usize,
}

impl Path {
    fn push(&mut self, byte: u8) {
        if let Some([place, end, ..]) = self.bytes.get_mut(self.length..) {
            (*place, *end, self.length) = (MaybeUninit::new(byte), MaybeUninit::new(0), self.length + 1);
        }
    }

    #[inline(never)]
    fn extend(&mut self, text: &CStr) {
        text.to_bytes().iter().for_each(|&byte| self.push(byte));
    }

    /// Of the group that this is the directory of.
    #[inline(never)]
    fn quota(&mut self, is_version_1: bool, read: impl ReadFile) -> u32 {
        let [quota, mut period] = self.numbers(if is_version_1 { c"/cpu.cfs_quota_us" } else { c"/cpu.max" }, read);
        if is_version_1 {
            [period, _] = self.numbers(c"/cpu.cfs_period_us", read);
        }
        let whole = NonZeroU64::new(period).zip(quota.checked_sub(1)).map(|(period, less)| less / period + 1);
        whole.map_or(u32::MAX, |cpus| cpus.min(u32::MAX.into()) as u32)
    }

    /// Those that a file in this directory starts with. `max` and `-1`, which mean no limit, give 0.
    #[inline(never)]
    fn numbers(&mut self, name: &CStr, read: impl ReadFile) -> [u64; 2] {
        let (directory, mut text) = (self.length, [MaybeUninit::uninit(); 64]);
        self.extend(name);
        self.length = directory;
        let (mut numbers, mut position) = ([0u64; 2], 0);
        for byte in contents(read, self.bytes.as_ptr().cast(), &mut text) {
            match (byte.wrapping_sub(b'0'), numbers.get_mut(position)) {
                (digit @ ..10, Some(number)) => *number = number.wrapping_mul(10).wrapping_add(digit.into()),
                _ => position += 1,
            }
        }
        numbers
    }
}

fn contents(read: impl ReadFile, path: *const u8, buffer: &mut [MaybeUninit<u8>]) -> &[u8] {
    let length = read(path, buffer).min(buffer.len());
    // SAFETY: `read` has filled that much.
    unsafe { core::slice::from_raw_parts(buffer.as_ptr().cast(), length) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cpus_of_64(groups: &str, files: &[(&str, &str)]) -> u32 {
        within_quota(64, |path: *const u8, buffer: &mut [MaybeUninit<u8>]| {
            // SAFETY: it is a C string.
            let path = unsafe { CStr::from_ptr(path.cast()) }.to_str().unwrap().replace("//", "/");
            let own = files.iter().find(|(name, _)| path.strip_prefix("/sys/fs/cgroup/") == Some(name));
            let text = if path == "/proc/self/cgroup" { groups } else { own.map_or("", |(_, text)| text) };
            buffer.iter_mut().zip(text.bytes()).map(|(place, byte)| place.write(byte)).count()
        })
    }

    #[test]
    fn a_quota_is_rounded_up_to_whole_cpus() {
        for (limit, cpus) in [("200000 100000\n", 2), ("250000 100000\n", 3), ("1000 100000\n", 1)] {
            assert_eq!(cpus_of_64("0::/\n", &[("cpu.max", limit)]), cpus);
        }
    }

    #[test]
    fn no_quota_and_a_large_one_leave_every_cpu() {
        for limit in ["max 100000\n", "", "9900000 100000\n", "5 0\n"] {
            assert_eq!(cpus_of_64("0::/\n", &[("cpu.max", limit)]), 64);
        }
        assert_eq!(cpus_of_64("", &[]), 64);
        assert_eq!(cpus_of_64(&format!("0::/{}\n", "a".repeat(3000)), &[]), 64);
    }

    #[test]
    fn the_tightest_ancestor_counts() {
        let files = [("a/cpu.max", "400000 100000\n"), ("a/b:c,d/cpu.max", "800000 100000\n")];
        assert_eq!(cpus_of_64("0::/a/b:c,d\n", &files), 4);
        assert_eq!(cpus_of_64("0::/a/b:c,d\n", &files[1..]), 8);
        assert_eq!(cpus_of_64("0::/other\n", &files), 64);
    }

    #[test]
    fn the_first_version_has_a_hierarchy_for_the_cpu() {
        let files = |quota| [("cpu/job/cpu.cfs_quota_us", quota), ("cpu/job/cpu.cfs_period_us", "50000\n")];
        for groups in ["3:cpuset:/\n2:cpu,cpuacct:/job\n0::/\n", "2:cpuacct,cpu:/job\n", "2:cpu:/job\n"] {
            assert_eq!(cpus_of_64(groups, &files("150000\n")), 3);
            assert_eq!(cpus_of_64(groups, &files("-1\n")), 64);
        }
        assert_eq!(cpus_of_64("3:cpuset:/job\n2:cpuacct:/job\n", &files("150000\n")), 64);
    }
}
