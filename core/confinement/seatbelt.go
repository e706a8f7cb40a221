package confinement

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// seatbeltBase denies everything, and then allows what programs need in order to run at all.
// The keychain, the clipboard, Apple events and the opening of applications are among what stays closed.
const seatbeltBase = `(version 1)
(deny default)

; The default leaves this open, and with it the arguments and variables of the user's other processes.
(deny process-info*)
(allow process-fork)
(allow process-info* signal (target same-sandbox))

; What the machine is. kern.procargs2, which has each process's variables, is not among these.
(allow sysctl-read
  (sysctl-name-prefix "hw." "machdep." "kern.os" "kern.max" "kern.ipc." "kern.tcsm_" "kern.usrstack" "net.routetable.")
  (sysctl-name "kern.argmax" "kern.bootargs" "kern.boottime" "kern.hostname" "kern.ngroups" "kern.secure_kernel")
  (sysctl-name "kern.version" "security.mac.lockdown_mode_state" "sysctl.proc_cputype" "sysctl.proc_translated")
  (sysctl-name "vm.loadavg" "vm.pagesize"))
(allow sysctl-write (sysctl-name "kern.grade_cputype" "kern.tcsm_enable"))
(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))
(allow system-socket)

; Who the user is, where their temporary folders are, the log, and whether a certificate is to be trusted.
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo" "com.apple.system.opendirectoryd.membership")
  (global-name "com.apple.bsd.dirhelper" "com.apple.logd" "com.apple.system.logger")
  (global-name "com.apple.system.notification_center" "com.apple.PowerManagement.control")
  (global-name "com.apple.trustd" "com.apple.trustd.agent"))

; Shared memory has one set of names for the whole machine, so it stays closed. Python's locks hold no data.
(allow ipc-posix-shm-read* (ipc-posix-name "apple.shm.notification_center"))
(allow ipc-posix-sem (ipc-posix-name-prefix "/mp-"))

; The kernel gives a sandbox this extension for the terminals that it has opened itself, and for no other.
(allow pseudo-tty)
(allow file-read* file-write-data file-ioctl (literal "/dev/ptmx"))
(allow file-read* file-write* file-ioctl
  (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))

(allow file-read-metadata)
(allow file-read-data (literal "/"))
(allow file-read-data file-write-data file-ioctl (regex #"^/dev/(null|zero|u?random|dtracehelper|fd|fd/[0-9]+)$"))
`

// seatbeltLoopback has no name service, since looking a name up would send it out.
const seatbeltLoopback = `(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))
`

const seatbeltOpenNetwork = `(allow network-bind network-inbound (local ip "*:*"))
(allow network-outbound (remote ip "*:*"))
(allow network-outbound (literal "/private/var/run/mDNSResponder"))
(allow mach-lookup
  (global-name "com.apple.dnssd.service" "com.apple.networkd")
  (global-name "com.apple.SystemConfiguration.configd" "com.apple.SystemConfiguration.DNSConfiguration"))
`

// The rules for a path. Each takes the name of the parameter that holds the path.
const (
	seatbeltRead  = "(allow file-read* file-map-executable process-exec (subpath (param %q)))\n"
	seatbeltWrite = "(allow file-write* network-bind network-inbound network-outbound (subpath (param %q)))\n"
	seatbeltList  = "(allow file-read-data (require-all (vnode-type DIRECTORY) (literal (param %q))))\n"
)

// Seatbelt returns the options with which macOS's sandbox-exec enforces a policy.
// Each path is a parameter of the profile, so that none can be read as a rule.
func Seatbelt(p Policy) []string {
	var options []string
	var profile strings.Builder
	profile.WriteString(seatbeltBase)
	if p.Network.Open {
		profile.WriteString(seatbeltOpenNetwork)
	} else {
		profile.WriteString(seatbeltLoopback)
	}
	add := func(rule string, paths []string) {
		for _, path := range paths {
			parameter := fmt.Sprint("P", len(options))
			options = append(options, "-D"+parameter+"="+path)
			fmt.Fprintf(&profile, rule, parameter)
		}
	}
	add(seatbeltRead, slices.Concat(p.Read, p.Write))
	add(seatbeltWrite, p.Write)
	add(seatbeltList, foldersAbove(p)) // Bun lists them as it starts.
	return append(options, "-p", profile.String())
}

// foldersAbove returns those that hold the policy's folder, under each of its names.
func foldersAbove(p Policy) (folders []string) {
	for _, granted := range p.Write {
		if path.Base(granted) != path.Base(p.Folder) {
			continue
		}
		for dir := path.Dir(granted); dir != "/" && dir != "."; dir = path.Dir(dir) {
			folders = append(folders, dir)
		}
	}
	return folders
}

// DataVolume is where macOS shows all of the user's files a second time, with no link that would say so.
const DataVolume = "/System/Volumes/Data"

// firmlinks are the folders of the DataVolume that also lie at the root.
var firmlinks = strings.Fields("/Users /private /opt /Library /Applications /Volumes /usr/local /home /cores")

// UsualName returns a clean path of the DataVolume by its name at the root, and any other as it is.
func UsualName(name string) string {
	if !Within(strings.ToLower(name), strings.ToLower(DataVolume)) {
		return name
	}
	rest := name[len(DataVolume):]
	if WithinAny(rest, firmlinks) {
		return rest
	}
	return name
}

// MacVariables returns what a command on a Mac needs besides. Many programs there ignore TMPDIR, and ask the system
// for the user's temporary folder. The suffix has the system answer with a folder of that name inside it.
func MacVariables(env []string, suffix string, places Places) []string {
	env = append(
		slices.Clone(env),
		"DIRHELPER_USER_DIR_SUFFIX="+suffix,
		"xcrun_db="+path.Join(places.Cache, "xcrun_db"), // The user's own tells their shell which git to run.
		"CLANG_MODULE_CACHE_PATH="+path.Join(places.Cache, "clang"),
	)
	// Java would reach 127.0.0.1 by an IPv6 address, which Seatbelt does not take for loopback.
	return withJavaOptions(env, "-Djava.net.preferIPv4Stack=true")
}
