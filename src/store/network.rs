//! Tells whether a folder is on another machine, where SQLite's shared memory does not reach the other clients.

use crate::text::names::is_among;
use std::path::Path;

const REMOTE: &str =
    "nfs nfs4 cifs smb3 smbfs afs ceph lustre gpfs glusterfs fuse.glusterfs fuse.sshfs fuse.rclone davfs";

/// The kind of network file system that the existing `path` is on. Only Linux and Windows' shares are recognised.
pub fn file_system_of(path: &Path) -> Option<String> {
    let real = dunce::canonicalize(path).ok()?;
    if real.to_string_lossy().starts_with(r"\\?\UNC\") {
        return Some("a Windows share".into());
    }
    remote_mount(&std::fs::read_to_string("/proc/self/mounts").ok()?, &real).map(Into::into)
}

fn remote_mount<'m>(mounts: &'m str, path: &Path) -> Option<&'m str> {
    let mounted = mounts.lines().filter_map(|line| {
        let mut fields = line.split(' ').skip(1);
        Some((fields.next()?.replace("\\040", " "), fields.next()?))
    });
    let (_, kind) = mounted.filter(|(place, _)| path.starts_with(place)).max_by_key(|(place, _)| place.len())?;
    is_among(REMOTE, kind).then_some(kind)
}

#[test]
fn the_innermost_mount_counts() {
    let mounts =
        "/dev/a / ext4 rw 0 0\nhost:/h /home/my\\040team nfs4 rw 0 0\ntmpfs /home/my\\040team/tmp tmpfs rw 0 0\n";
    let kind = |path: &str| remote_mount(mounts, path.as_ref());
    assert_eq!(["/home/my team/a", "/home/my team/tmp/a", "/home/my teams"].map(kind), [Some("nfs4"), None, None]);
}
