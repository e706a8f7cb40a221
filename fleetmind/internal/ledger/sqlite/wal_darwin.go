package sqlite

import "syscall"

func onLocalDisk(dir string) bool {
	var info syscall.Statfs_t
	if syscall.Statfs(dir, &info) != nil {
		return false
	}
	var name []byte
	for _, c := range info.Fstypename {
		if c != 0 {
			name = append(name, byte(c))
		}
	}
	return string(name) == "apfs" || string(name) == "hfs"
}
