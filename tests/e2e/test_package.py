"""What a user installs, tried away from the checkout."""
import filecmp
import platform
import re
import shutil
import subprocess
import unittest
from pathlib import Path

from harness import BUILD, HEAPLAPSE, ROOT, TIMEOUT, Case, full_only, sql
from phone import APP, Phone

FILES = {
    "bin/heaplapse",
    "share/doc/heaplapse/copyright",
    "share/man/man1/heaplapse.1",
    "share/bash-completion/completions/heaplapse",
    "share/zsh/site-functions/_heaplapse",
    "share/fish/vendor_completions.d/heaplapse.fish",
}
DEBIAN_FILES = {name.replace("site-functions", "vendor-completions").replace(".1", ".1.gz")
                for name in FILES}


class Installed(Case):
    def output(self, *command, timeout=TIMEOUT):
        run = subprocess.run(command, cwd=self.dir, env=self.env, capture_output=True, text=True,
                             timeout=timeout)
        self.assertEqual(run.returncode, 0, run.stdout + run.stderr)
        return run.stdout

    def package(self, generator, pattern):
        self.output("cpack", "--config", BUILD / "CPackConfig.cmake", "-G", generator)
        [package] = self.dir.glob(pattern)
        return package

    def check_files(self, prefix, expected=FILES):
        found = {str(path.relative_to(prefix)) for path in prefix.rglob("*") if path.is_file()}
        self.assertEqual(found, expected)
        self.assertRegex(self.output(prefix / "bin/heaplapse", "--version"),
                         r"^heaplapse \d+\.\d+\.\d+\n$")

    def check_use(self, prefix):
        program, phone = prefix / "bin/heaplapse", Phone(self, patient=True)
        self.output(program, "record", APP, *phone.via("tcp"), "--duration", "41s", "--trace-only",
                    "-o", "run.pftrace")
        self.output(program, "ingest", "run.pftrace", "-o", "run.db")
        self.output(program, "report", "run.db", "-o", "run.html")
        heaps = sql(self.dir / "run.db", "SELECT heap FROM heap_dump WHERE whole AND live_bytes"
                    " GROUP BY heap HAVING count(*) >= 4")
        self.assertCountEqual(heaps, [("native",), ("java",)])
        self.heaplapse("report", "run.db", "-o", "expected.html")
        self.assertTrue(filecmp.cmp(self.dir / "run.html", self.dir / "expected.html", False))

    def test_cmake_installs_the_program_and_its_manual_alone(self):
        self.output("cmake", "--install", BUILD, "--prefix", self.dir / "prefix")
        self.check_files(self.dir / "prefix")

    def bare_root(self, program):
        """The words that run `program` in a root that has glibc and nothing else."""
        root = self.dir / "root"
        libraries = re.findall(r"/\S+", self.output("ldd", program))
        self.assertEqual([name for name in libraries if not re.search("/(lib[cm].so|ld-)", name)],
                         [])
        converters = next(Path("/usr/lib").glob("*/gconv"))
        for path in map(Path, [*libraries, converters / "gconv-modules", converters / "UTF-16.so"]):
            (root / path.parent.relative_to("/")).mkdir(parents=True, exist_ok=True)
            shutil.copy(path, root / path.relative_to("/"))
        shutil.copy(program, root)
        return ["unshare", "--map-root-user", "--root", root, "/heaplapse"]

    @full_only
    @unittest.skipUnless(shutil.which("apt-get"), "it is built on Debian or Ubuntu")
    def test_the_portable_tarball(self):
        folder = BUILD.with_name("build-portable")
        subprocess.run([ROOT / "scripts/package", "--portable", folder], check=True,
                       stdout=subprocess.DEVNULL)
        self.output("tar", "xf", *folder.glob("packages/*.tar.gz"))
        [prefix] = self.dir.glob("heaplapse-*")
        licences = prefix / "share/doc/heaplapse/licences"
        group = re.search("--start-group(.*)--end-group", (folder / "build.ninja").read_text())[1]
        linked = re.findall(r'/(lib[^/"]+)\.a"', group)
        self.assertEqual({path.stem for path in licences.glob("*.txt")}, set(linked))
        shutil.rmtree(licences)
        self.check_files(prefix)

        program = prefix / "bin/heaplapse"
        heaplapse, root = self.bare_root(program), self.dir / "root"
        (root / "map.txt").write_text("com.example.Chat -> Inbox$ThreadScreen:\r\n", "utf-16")
        self.output(*heaplapse, "record", APP, *Phone(self, patient=True).via("tcp"), "--duration",
                    "41s", "--java-interval", "7.5s", "--mapping", "map.txt", "-o", "run.pftrace")
        self.assertIn("com.example.Chat", self.output(*heaplapse, "leaks", "run.db"))
        self.heaplapse("report", root / "run.db", "-o", "expected.html")
        self.output(*heaplapse, "report", "run.db", "-o", "run.html")
        self.assertTrue(filecmp.cmp(root / "run.html", self.dir / "expected.html", False))

        if int(platform.libc_ver()[1].split(".")[1]) > 36:
            self.skipTest("a build on this glibc may need more than 2.35")
        needed = re.findall(r"GLIBC_2\.(\d+)", self.output("objdump", "-T", program))
        self.assertLessEqual(max(map(int, needed)), 35)

    @full_only
    @unittest.skipUnless(shutil.which("dpkg-shlibdeps"), "dpkg-dev is not installed")
    def test_the_debian_package(self):
        package = self.package("DEB", "*.deb")
        depends = self.output("dpkg-deb", "--field", package, "Depends")
        for library in "archive", "edit", "jansson", "protobuf-c", "ssl", "usb", "wslay":
            self.assertRegex(depends, rf"\blib{library}")
        self.assertEqual("libsqlite3" in depends, "libsqlite3" in self.output("ldd", HEAPLAPSE))
        self.assertNotRegex(depends, "cmocka|python|umockdev|node|-dev")
        self.output("dpkg-deb", "--extract", package, "root")
        self.check_files(self.dir / "root/usr", DEBIAN_FILES)
        self.check_use(self.dir / "root/usr")

    @full_only
    @unittest.skipUnless((ROOT / ".git").exists(), "this is not a Git checkout")
    @unittest.skipUnless(shutil.which("clang"), "clang is not on PATH")
    def test_a_clone_builds_without_warnings_or_the_tools_of_the_tests(self):
        clone = self.dir / "a clone"
        self.output("git", "clone", "--depth=1", ROOT.as_uri(), clone)
        self.output(clone / "scripts/build", "build", "-DCMAKE_C_COMPILER=clang",
                    "-DHEAPLAPSE_WERROR=ON", timeout=1200)
        sought = (clone / "build/CMakeCache.txt").read_text()
        self.assertEqual(re.findall("cmocka_|Python3_|umockdev_", sought), [])
        self.output("cmake", "--install", clone / "build", "--prefix", self.dir / "prefix")
        shutil.rmtree(clone)
        self.check_files(self.dir / "prefix")
        self.check_use(self.dir / "prefix")
