package waves

import (
	"testing"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/holdfast-release/holdfast/internal/testkit"
)

func TestAmountsGoThereAndBack(t *testing.T) {
	for name, c := range map[string]struct {
		text   string
		amount int64
	}{
		"cpu":               {"1500m", 1500},
		"limits.cpu":        {"2", 2000},
		"limits.memory":     {"1Gi", 1 << 30},
		"ephemeral-storage": {"2Ki", 2048},
		"hugepages-2Mi":     {"4Mi", 4 << 20},
		gpu:                 {"1024", 1024},
	} {
		testkit.Equal(t, name, Amount(name, resource.MustParse(c.text)), c.amount)
		testkit.Equal(t, name, Format(name, c.amount), c.text)
	}
}

func TestResourcesAsText(t *testing.T) {
	r := Resources{Memory: 1024, CPU: 100, "limits.cpu": 200}
	testkit.Equal(t, "text", r.String(), "pods 0, cpu 100m, memory 1Ki")
}
