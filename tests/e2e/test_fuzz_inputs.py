"""The fuzz targets, on their seeds and on each input that once broke one."""
import seeds
from harness import BUILD, ROOT, Case


class FuzzInputs(Case):
    def replay(self, folder):
        files = sorted(folder.iterdir())
        run = self.tool(BUILD / "tests/fuzz-replay", folder.name, *files, check=False)
        results = run.stdout.split("\n")[:-1]
        self.assertEqual(run.returncode, 0, f"{files[len(results):][:1]}\n{run.stderr}")
        self.assertEqual(len(results), len(files))
        return results

    def test_every_seed_is_accepted_and_so_leads_deep(self):
        seeds.write(self.dir / "seeds")
        for folder in (self.dir / "seeds").iterdir():
            with self.subTest(folder.name):
                for result in self.replay(folder):
                    if folder.name == "adbd":  # its services race the end of the link
                        self.assertRegex(result, "^(accepted|cannot run|cannot fetch)")
                    else:
                        self.assertEqual(result, "accepted")

    def test_what_once_broke_a_parser_no_longer_does(self):
        for folder in (ROOT / "tests/fuzz/inputs").iterdir():
            with self.subTest(folder.name):
                self.replay(folder)
