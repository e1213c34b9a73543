//! The processor quota of a container.

use crate::sys;
use crate::text::{Text, number};

/// How many processors the tightest quota on this process pays for, rounded up.
pub fn quota() -> Option<usize> {
    quota_under(b"/sys/fs/cgroup", sys::read_file(c"/proc/self/cgroup", &mut [0; 4096])?)
}

/// Each line of `memberships` is `ID:CONTROLLERS:PATH`, and version 2 names no controllers.
fn quota_under(mount: &[u8], memberships: &[u8]) -> Option<usize> {
    let quotas = memberships.split(|&byte| byte == b'\n').filter_map(|line| {
        let mut fields = line.splitn(3, |&byte| byte == b':').skip(1);
        let (controllers, path) = (fields.next()?, fields.next()?);
        let read = match controllers {
            [] => version_2,
            _ if controllers.split(|&byte| byte == b',').any(|name| name == b"cpu") => version_1,
            _ => return None,
        };
        // A parent's quota binds its children, and a container may see its own group as the root.
        let ends = path.iter().enumerate().filter(|(_, byte)| **byte == b'/').map(|(end, _)| end);
        ends.chain([path.len()]).filter_map(|end| read(mount, path.get(..end)?)).min()
    });
    quotas.min()
}

fn version_1(mount: &[u8], group: &[u8]) -> Option<usize> {
    let read = |name| number(sys::read_file(Text::of(&[mount, b"/cpu", group, name]).as_c_str(), &mut [0; 32])?);
    Some(read(b"/cpu.cfs_quota_us")?.div_ceil(read(b"/cpu.cfs_period_us")?).get())
}

fn version_2(mount: &[u8], group: &[u8]) -> Option<usize> {
    let mut buffer = [0; 64];
    let limit = sys::read_file(Text::of(&[mount, group, b"/cpu.max"]).as_c_str(), &mut buffer)?;
    let mut numbers = limit.split(|&byte| byte == b' ').map(number);
    Some(numbers.next()??.div_ceil(numbers.next()??).get())
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::ffi::OsStrExt;

    fn quota(memberships: &str, files: &[(&str, &str)]) -> Option<usize> {
        let mount = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = mount.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        super::quota_under(mount.path().as_os_str().as_bytes(), memberships.as_bytes())
    }

    #[test]
    fn the_tightest_ancestor_binds() {
        let files =
            [("a/cpu.max", "250000 100000\n"), ("a/b/cpu.max", "max 100000\n"), ("a/b/c/cpu.max", "800000 100000\n")];
        assert_eq!(quota("0::/a/b/c\n", &files), Some(3));
    }

    #[test]
    fn a_container_sees_its_group_as_the_root() {
        let files = [("cpu/cpu.cfs_quota_us", "50000\n"), ("cpu/cpu.cfs_period_us", "100000\n")];
        assert_eq!(quota("3:cpuset:/\n2:cpu,cpuacct:/docker/1f\n0::/\n", &files), Some(1));
    }

    #[test]
    fn no_limit_is_no_quota() {
        let files = [("cpu/cpu.cfs_quota_us", "-1\n"), ("cpu/cpu.cfs_period_us", "1000\n"), ("cpu.max", "max 1000\n")];
        assert_eq!(quota("1:cpu:/\n0::/\n", &files), None);
    }
}
