"""-o on streams, links and other users' files: nothing that was there is lost."""
import json
import os
import subprocess
import unittest

from support.product import ProductTest, needs

CHECK = "check --demo gh200"


class Streams(ProductTest):
    def shell(self, script):
        run = subprocess.run(["bash", "-c", script], env={**self.env, "G": str(self.binary)},
                             cwd=self.folder, capture_output=True, encoding="utf-8", check=True)
        return run.stdout

    def test_a_log_that_the_shell_opened_is_appended_to(self):
        for redirection in ("/dev/stdout >>log", "/dev/stderr 2>>log", "/dev/fd/7 7>>log",
                            "/proc/self/fd/1 >>log", "log >>log", "link >>log"):
            with self.subTest(redirection):
                self.shell(f"ln -sfn /dev/stdout link; echo old >log; "
                           f"$G {CHECK} --format json -o {redirection}")
                old, new = (self.folder / "log").read_text().split("\n", 1)
                self.assertEqual((old, json.loads(new)["format"]), ("old", "gputopo"))

    def test_later_output_of_the_same_shell_follows(self):
        self.shell(f"{{ echo first; $G {CHECK} --format csv -o /dev/stdout; echo last; }} >log")
        lines = (self.folder / "log").read_text().splitlines()
        self.assertEqual((lines[0], lines[-1]), ("first", "last"))
        self.assertGreater(len(lines), 3)

    def test_a_pipe_gets_the_document_alone(self):
        output = self.shell(f"$G {CHECK} --format json -o /dev/stdout | cat")
        self.assertEqual(json.loads(output)["format"], "gputopo")

    def test_a_named_pipe_stays_one(self):
        output = self.shell(f"mkfifo pipe; $G {CHECK} --format json -o pipe >/dev/null & cat pipe; wait")
        self.assertEqual(json.loads(output)["format"], "gputopo")
        self.assertTrue((self.folder / "pipe").is_fifo())


class Files(ProductTest):
    def assert_holds_snapshot(self, name):
        self.assertEqual(json.loads((self.folder / name).read_text())["format"], "gputopo")

    def test_links_to_no_file_yet_are_kept(self):
        (self.folder / "store").mkdir()
        (self.folder / "store/latest").symlink_to("today")
        (self.folder / "out.json").symlink_to("store/latest")
        self.gputopo(f"{CHECK} -o out.json")
        self.assertEqual(os.readlink(self.folder / "out.json"), "store/latest")
        self.assert_holds_snapshot("store/today")

    def test_a_link_that_cannot_be_followed_is_refused(self):
        for target, cause in (("out.json", "symbolic links"), ("no/folder", "No such file")):
            (self.folder / "out.json").symlink_to(target)
            self.assertIn(cause, self.gputopo(f"{CHECK} -o out.json", code=3).stderr)
            self.assertEqual(os.readlink(self.folder / "out.json"), target)
            (self.folder / "out.json").unlink()

    def test_every_name_of_a_file_gets_the_new_contents(self):
        os.link(self.write("out.json", "old" * 100000), self.folder / "other")
        self.gputopo(f"{CHECK} -o out.json")
        self.assert_holds_snapshot("other")
        self.assertEqual(sorted(os.listdir(self.folder)), ["other", "out.json"])

    def assert_owner_is_kept(self):
        path = self.write("out.json", "old")
        os.chown(path, 1234, 4321)
        path.chmod(0o646)
        self.gputopo(f"{CHECK} -o out.json")
        status = path.stat()
        self.assertEqual((status.st_uid, status.st_gid, status.st_mode & 0o777), (1234, 4321, 0o646))
        self.assert_holds_snapshot("out.json")

    @unittest.skipIf(os.geteuid(), "only root can give a file away")
    def test_root_keeps_the_owner(self):
        self.assert_owner_is_kept()

    @unittest.skipIf(os.geteuid(), "only root can give a file away")
    @needs("setpriv")
    def test_one_who_cannot_give_files_away_keeps_the_owner(self):
        self.wrapper = ("setpriv", "--bounding-set=-chown")
        self.assert_owner_is_kept()
