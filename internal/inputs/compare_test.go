package inputs_test

import (
	"testing"

	"github.com/holdfast-release/holdfast/internal/inputs"
	"github.com/holdfast-release/holdfast/internal/testkit"
)

func TestWhenTheReasonIsWidened(t *testing.T) {
	builder := func(steps string) testkit.Files {
		text := "FROM a AS b\nWORKDIR /b\n" + steps + "\nFROM scratch\nCOPY --from=b /out /\nCOPY shipped /\n"
		return testkit.Files{"Dockerfile": text, "lock": "1", "src/a": "1", "shipped": "1"}
	}
	lock := testkit.Files{"lock": "2"}
	for name, c := range map[string]struct {
		before, edit testkit.Files
		want         inputs.Reason
		suggestions  int
	}{
		"an opaque step over a folder":    {builder("COPY . .\nRUN npm ci"), lock, inputs.Widened, 1},
		"an opaque step over named files": {builder("COPY lock .\nRUN npm ci"), lock, inputs.InputsChanged, 0},
		"the same program over a folder later": {
			builder("COPY lock .\nRUN npm ci\nCOPY src .\nRUN npm run build"), lock, inputs.Widened, 1,
		},
		"another program over a folder later": {
			builder("COPY lock .\nRUN npm ci\nCOPY src .\nRUN make"), lock, inputs.InputsChanged, 0,
		},
		"a folder on the older side only": {
			builder("COPY src .\nRUN make"), testkit.Files{"src/a": testkit.Deleted, "src": "1"}, inputs.Widened, 1,
		},
		"a file that the image also takes": {
			builder("COPY . .\nRUN make"), lock.With(testkit.Files{"shipped": "2"}), inputs.Widened, 1,
		},
		"beside a file that only the image takes": {
			builder("COPY src .\nRUN make"), testkit.Files{"src/a": "2", "shipped": "2"}, inputs.InputsChanged, 1,
		},
		"a file that newly counts": {
			builder("COPY . .\nRUN make").With(testkit.Files{".dockerignore": ".dockerignore\nlock"}),
			testkit.Files{".dockerignore": ".dockerignore"}, inputs.InputsChanged, 0,
		},
		"no Dockerfile": {testkit.Files{"lock": "1"}, lock, inputs.Widened, 1},
	} {
		verdict := verdictCase{}.review(t, c.before, c.edit)
		testkit.Equal(t, name, verdict.Reason, c.want)
		testkit.Equal(t, name+": suggestions", len(verdict.Suggestions), c.suggestions)
	}
}

func TestAWorkflowNoticeNamesItsFile(t *testing.T) {
	before := testkit.Files{"Dockerfile": "FROM scratch\n"}
	edit := testkit.Files{".github/workflows/a.yml": "run: docker build .\n", "Jenkinsfile": "sh 'docker build .'\n"}
	var got []string
	for _, notice := range (verdictCase{}).review(t, before, edit).Notices {
		got = append(got, notice.Code+" "+notice.Path)
	}
	want := []string{"workflow-changed .github/workflows/a.yml", "workflow-changed Jenkinsfile"}
	testkit.Equal(t, "notices", got, want)
}
