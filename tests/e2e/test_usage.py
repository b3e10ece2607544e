"""The first word of the command line."""
from harness import Case


class Usage(Case):
    def test_a_wrong_first_word_gets_the_next_step(self):
        self.write("run.db", "")
        for word, advice in (("recrod", "Did you mean 'heaplapse record'?"),
                             ("-s", "The command comes first"),
                             ("run.db", "'heaplapse info run.db'"),
                             ("leaks", "INPUT is a database or a trace")):
            self.assertIn(advice, self.heaplapse(word, exit=2).stderr)

    def test_help_and_the_version_can_be_asked_for_either_way(self):
        for one, other in ((["help"], ["--help"]), (["help", "why"], ["why", "-h"]),
                           (["version"], ["--version"])):
            text = self.heaplapse(*one).stdout
            self.assertIn("heaplapse", text)
            self.assertEqual(text, self.heaplapse(*other).stdout)
