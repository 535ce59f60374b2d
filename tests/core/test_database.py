import pytest

from sabart_chat.core.database import Database
from sabart_chat.core.errors import SabartError

FIRST = ["CREATE TABLE notes (text)", "INSERT INTO notes VALUES ('kept')"]
SECOND = ["ALTER TABLE notes ADD COLUMN stars DEFAULT 3"]


def test_an_older_file_is_migrated_and_a_newer_one_refused(tmp_path):
    Database(tmp_path / "a.db", [FIRST])
    assert [
        tuple(row) for row in Database(tmp_path / "a.db", [FIRST, SECOND]).query("SELECT * FROM notes")
    ] == [("kept", 3)]
    with pytest.raises(SabartError, match="newer"):
        Database(tmp_path / "a.db", [FIRST])


def test_a_failed_migration_changes_nothing(tmp_path):
    Database(tmp_path / "a.db", [FIRST])
    filling = ["DELETE FROM notes", "PRAGMA max_page_count = 2", "INSERT INTO notes VALUES (zeroblob(99999))"]
    with pytest.raises(SabartError, match="disk is full"):
        Database(tmp_path / "a.db", [FIRST, filling])
    assert Database(tmp_path / "a.db", [FIRST]).query("SELECT text FROM notes")[0][0] == "kept"


def test_garbled_text_is_called_damage(tmp_path):
    database = Database(tmp_path / "a.db", [FIRST])
    database.close()
    database.path.write_bytes(database.path.read_bytes().replace(b"kept", b"k\xff\xfet"))
    with pytest.raises(SabartError, match="damaged"):
        database.query("SELECT text FROM notes")


@pytest.mark.parametrize("migrations", [[FIRST], [FIRST, SECOND]], ids=["current", "older"])
def test_a_read_only_folder_can_be_read_but_not_written(tmp_path, monkeypatch, migrations):
    Database(tmp_path / "a ?#%.db", [FIRST]).close()
    monkeypatch.setattr("os.access", lambda path, mode: False)  # root may write anywhere
    database = Database(tmp_path / "a ?#%.db", migrations)
    assert tuple(database.query("SELECT * FROM notes")[0]) == ("kept", 3)[: len(migrations)]
    with pytest.raises(SabartError, match="read-only"), database.transaction() as connection:
        connection.execute("DELETE FROM notes")
