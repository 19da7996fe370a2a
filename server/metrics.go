package server

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/store"
)

type metrics struct {
	handler  http.Handler
	requests *prometheus.HistogramVec
}

func newMetrics(options Options) *metrics {
	registry := prometheus.NewRegistry()
	m := &metrics{
		handler: promhttp.HandlerFor(registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError}),
		requests: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "holdfast_http_request_duration_seconds", Help: "Time to answer a request.",
		}, []string{"route", "status"}),
	}
	registry.MustRegister(m.requests, stored{options}, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

func (m *metrics) observe(route string, status int, took time.Duration) {
	m.requests.WithLabelValues(route, strconv.Itoa(status)).Observe(took.Seconds())
}

// stored reads its figures from the database, so that every replica reports the same.
type stored struct{ Options }

var (
	componentLabels = []string{"project", "component"}
	releasesGauge   = prometheus.NewDesc("holdfast_releases", "Releases on record.", []string{"project", "state"}, nil)
	rolloutsGauge   = prometheus.NewDesc("holdfast_rollouts", "Rollouts on record.", []string{"project", "state"}, nil)
	refusedGauge    = prometheus.NewDesc("holdfast_config_refused", "1 if the configuration on disk is bad, and an older one is in force.", nil, nil)
	damageGauge     = prometheus.NewDesc("holdfast_published_damage", "Published tags that have moved, and tags and digests that have gone.", []string{"project"}, nil)
	uncheckedGauge  = prometheus.NewDesc("holdfast_verification_errors", "Components that the last verification could not check.", []string{"project"}, nil)
	changedGauge    = prometheus.NewDesc("holdfast_component_changed", "1 if the next release would publish the component.", componentLabels, nil)
	errorGauge      = prometheus.NewDesc("holdfast_component_scan_error", "1 if the component's repository could not be read.", componentLabels, nil)
	seenGauge       = prometheus.NewDesc("holdfast_component_seen_timestamp_seconds", "When the component's repository last answered.", componentLabels, nil)
)

// Describe sends nothing, which keeps registration from reading the database.
func (stored) Describe(chan<- *prometheus.Desc) {}

func (s stored) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	db := s.Releases.Store
	for desc, countAll := range map[*prometheus.Desc]func(context.Context) ([]store.StateCount, error){releasesGauge: db.CountReleases, rolloutsGauge: db.CountRollouts} {
		counts, err := countAll(ctx)
		if err != nil {
			out <- prometheus.NewInvalidMetric(desc, err)
		}
		for _, count := range counts {
			gauge(desc, float64(count.Count), count.Project, count.State)
		}
	}
	gauge(refusedGauge, oneIf(s.ConfigRefused.Load()))
	for _, project := range s.Config.Load().Projects {
		if verification, err := db.Verification(ctx, project.Name); err != nil {
			out <- prometheus.NewInvalidMetric(damageGauge, err)
		} else {
			gauge(damageGauge, float64(len(verification.Damage)), project.Name)
			gauge(uncheckedGauge, float64(len(verification.Errors)), project.Name)
		}
		changes, err := s.Releases.Changes(ctx, project, config.MainLine)
		if err != nil {
			out <- prometheus.NewInvalidMetric(changedGauge, err)
		}
		for _, c := range changes.Components {
			gauge(changedGauge, oneIf(c.Action == plan.Publish), project.Name, c.Name)
			gauge(errorGauge, oneIf(c.Error != ""), project.Name, c.Name)
			if c.SeenAt != nil {
				gauge(seenGauge, float64(c.SeenAt.Unix()), project.Name, c.Name)
			}
		}
	}
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
