package store

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/testkit"
)

func TestBackupBeforeAnUpgrade(t *testing.T) {
	t.Parallel()
	url, dir := testkit.DatabaseURL(t), t.TempDir()
	file := filepath.Join(dir, "backup")
	_, err := Backup(t.Context(), url, "", file)
	testkit.Equal(t, "with nothing stored", fault.KindOf(err), fault.Invalid)

	const old = 4
	storeAt(t, url, old)
	_, err = Backup(t.Context(), url, "", file)
	testkit.NoError(t, err)
	_, err = Backup(t.Context(), url, "", file)
	testkit.Equal(t, "onto a file", fault.KindOf(err), fault.Refused)
	files, err := os.ReadDir(dir)
	info, err := only(t, files, err).Info()
	testkit.NoError(t, err)
	testkit.Equal(t, "the mode", info.Mode().Perm(), 0o600)

	restored := testkit.Restore(t, url, file)
	for _, url := range []string{url, restored} {
		condition, err := Inspect(t.Context(), url, "")
		testkit.NoError(t, err)
		testkit.Equal(t, "the schema", condition.Schema, old)
	}
	findsEverything(t, open(t, restored), old)
}
