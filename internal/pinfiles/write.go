package pinfiles

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
)

// Write makes the edit. It writes a draft beside each file before it swaps any,
// so that a full disk or a folder that cannot be written leaves all as they were. Links and modes stay.
func (e Edit) Write() error {
	if e.Unresolved != nil {
		return e.Unresolved
	}
	drafts := map[string]string{}
	defer func() {
		for draft := range drafts {
			os.Remove(draft)
		}
	}()
	for _, f := range e.Files {
		if f.Diff == "" {
			continue
		}
		target := realPath(f.Path)
		draft, err := os.CreateTemp(filepath.Dir(target), "."+filepath.Base(target)+".*")
		if err == nil {
			drafts[draft.Name()] = target
			err = fill(draft, target, f.result.Text)
		}
		if err != nil {
			return fmt.Errorf("%s cannot be written, so no file was: %w", f.Path, err)
		}
	}
	for draft, target := range drafts {
		if err := os.Rename(draft, target); err != nil {
			return err
		}
	}
	return nil
}

func fill(draft *os.File, target, text string) error {
	info, err := os.Stat(target)
	if err != nil {
		return cmp.Or(err, draft.Close())
	}
	_, err = draft.WriteString(text)
	return cmp.Or(err, draft.Chmod(info.Mode()), draft.Sync(), draft.Close())
}
