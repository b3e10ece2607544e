"""The detection and false-alarm rates, from the seeded simulation in tests/simulation."""
import json
import subprocess

from harness import BUILD, ROOT, Case, full_only


def simulate(seed, leaky, clean, *dumps):
    command = [BUILD / "tests/simulate_leaks", *map(str, (seed, leaky, clean, *dumps))]
    return [json.loads(line) for line in subprocess.check_output(command).splitlines()]


def rates(scores):
    """The shares of leaks that were found, and of recordings with a false alarm, in percent."""
    leaky = [score for score in scores if score["leak"] != "none"]
    return (100 * sum(s["found"] for s in leaky) / sum(s["recordings"] for s in leaky),
            100 * sum(s["false_alarms"] for s in scores) / sum(s["recordings"] for s in scores))


class Rates(Case):
    def assert_promise_kept(self, scores):
        found, false_alarms = rates(scores)
        self.assertGreaterEqual(found, 95, scores)
        self.assertLessEqual(false_alarms, 1, scores)

    def test_finds_leaks_and_seldom_anything_else(self):
        scores = simulate(1, 4, 50, 6, 21)
        for heap in "native", "java":
            self.assert_promise_kept([score for score in scores if score["heap"] == heap])
        for tail in "still", "nearly_still":
            self.assert_promise_kept([score for score in scores if score["tail"] == tail])

    @full_only
    def test_the_published_rates_are_current(self):
        docs = (ROOT / "docs/leaks.md").read_text()
        for dumps in 5, 10, 60:
            scores, row = simulate(7, 40, 200, dumps), f"| {dumps} |"
            for heap in "native", "java":
                of_heap = [score for score in scores if score["heap"] == heap]
                self.assert_promise_kept(of_heap)
                row += " {:.1f}% | {:.1f}% |".format(*rates(of_heap))
            self.assertIn(row, docs)
            for score in scores:
                if score["leak"] != "none":
                    self.assertGreaterEqual(score["found"], 0.95 * score["recordings"], score)
