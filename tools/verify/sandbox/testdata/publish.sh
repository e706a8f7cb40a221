# Makes one small package for each tool in the current folder, laid out as its registry would serve it.
# $1 is the address that the folder is served at.

# Go
mkdir -p src/example.test/dep@v1.0.0 go/example.test/dep/@v src/package npm src/dep-1.0.0/src cargo/3/d src/py/dep-1.0.dist-info pip/dep
cd src
echo 'module example.test/dep' | tee example.test/dep@v1.0.0/go.mod > ../go/example.test/dep/@v/v1.0.0.mod
echo '{"Version":"v1.0.0"}' > ../go/example.test/dep/@v/v1.0.0.info
echo 'package dep; const N = 2' > example.test/dep@v1.0.0/dep.go
zip() { python -c 'import sys, zipfile; z = zipfile.ZipFile(sys.argv[1], "w"); [z.write(f) for f in sys.argv[2:]]; z.close()' "$@"; }
zip ../go/example.test/dep/@v/v1.0.0.zip example.test/*/*

# npm
echo '{"name":"dep","version":"1.0.0"}' > package/package.json
echo 'exports.n = 2' > package/index.js
tar czf ../npm/dep.tgz package
echo '{"name":"dep","dist-tags":{"latest":"1.0.0"},"versions":{"1.0.0":{"name":"dep","version":"1.0.0",
	"dist":{"tarball":"'$1'/npm/dep.tgz","shasum":"'$(sha1sum < ../npm/dep.tgz | cut -c-40)'"}}}}' > ../npm/dep

# Cargo
printf '[package]\nname="dep"\nversion="1.0.0"\n' > dep-1.0.0/Cargo.toml
echo 'pub const N: u8 = 2;' > dep-1.0.0/src/lib.rs
tar czf ../cargo/dep.crate dep-1.0.0
echo '{"dl":"'$1'/cargo/{crate}.crate"}' > ../cargo/config.json
echo '{"name":"dep","vers":"1.0.0","deps":[],"features":{},"cksum":"'$(sha256sum < ../cargo/dep.crate | cut -c-64)'"}' > ../cargo/3/d/dep

# pip
cd py
echo 'N = 2' > dep.py
: > dep-1.0.dist-info/RECORD
printf 'Metadata-Version: 2.1\nName: dep\nVersion: 1.0\n' > dep-1.0.dist-info/METADATA
printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n' > dep-1.0.dist-info/WHEEL
zip ../../pip/dep/dep-1.0-py3-none-any.whl dep.py dep-1.0.dist-info/*
