//! Gives a new file the owner, group, mode and access list of the one that it replaces.

use std::fs::{File, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::Path;

use rustix::fs::{XattrFlags, fremovexattr, fsetxattr, getxattr};

const ACCESS_LIST: &str = "system.posix_acl_access";
/// Linux's limit.
const LONGEST_ATTRIBUTE: usize = 64 << 10;

/// What cannot be carried over leaves `file` more private than the earlier one, never less.
pub fn inherit(file: &File, earlier_path: &Path, earlier: &Metadata) -> io::Result<()> {
    let keeps_group = file.metadata()?.gid() == earlier.gid() || fchown(file, None, Some(earlier.gid())).is_ok();
    // A list that came from the directory would take effect with the mode. Most files have none to remove.
    let _ = fremovexattr(file, ACCESS_LIST);
    let mut list = vec![0; LONGEST_ATTRIBUTE];
    let mode = match getxattr(earlier_path, ACCESS_LIST, &mut list[..]) {
        // Setting a list sets the mode.
        Ok(bytes) if keeps_group && fsetxattr(file, ACCESS_LIST, &list[..bytes], XattrFlags::empty()).is_ok() => None,
        Ok(_) => Some(earlier.mode() & 0o700),
        Err(_) if keeps_group => Some(earlier.mode() & 0o777),
        Err(_) => {
            let of_group_and_others = earlier.mode() & (earlier.mode() >> 3) & 0o7;
            Some(earlier.mode() & 0o700 | of_group_and_others << 3 | of_group_and_others)
        }
    };
    // Some file systems have no modes, and only root may give a file away.
    if let Some(mode) = mode {
        let _ = file.set_permissions(Permissions::from_mode(mode));
    }
    let _ = fchown(file, Some(earlier.uid()), None);
    Ok(())
}
