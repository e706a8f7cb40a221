package sqlite

import "syscall"

// remoteFileSystems are statfs types. FUSE stands for virtiofs and sshfs, which have no number of their own.
var remoteFileSystems = map[uint32]bool{
	0x6969:     true, // NFS
	0x517b:     true, // SMB
	0xff534d42: true, // CIFS
	0xfe534d42: true, // SMB2
	0x01021997: true, // 9p
	0x65735546: true, // FUSE
}

func onLocalDisk(dir string) bool {
	var info syscall.Statfs_t
	return syscall.Statfs(dir, &info) == nil && !remoteFileSystems[uint32(info.Type)]
}
