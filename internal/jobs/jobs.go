// Package jobs is the queue of background work, on River.
//
// A job holds no state: it names something to look at, and its handler reads the
// database and moves that thing on. So a job may be lost or run twice, and a
// sweep can always queue whatever is unfinished.
package jobs

import (
	"context"
	"database/sql"
	"log/slog"
	"sync"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/holdfast-release/holdfast/internal/store"
)

// Task is a kind of work. Each has workers of its own, so that none holds up another.
type Task string

// The tasks.
const (
	Scan    Task = "scan"
	Release Task = "release"
	Review  Task = "review"

	Rollout     Task = "rollout"
	Environment Task = "environment"
)

var tasks = []Task{Scan, Release, Review, Rollout, Environment}

// Job names something to look at.
type Job struct {
	Task    Task   `json:"task"`
	Project string `json:"project"`
	Subject string `json:"subject"`
}

// Kind implements river.JobArgs.
func (Job) Kind() string { return "holdfast" }

// Handler does a job. It returns how long to wait before doing it again, or 0 if it is finished.
type Handler func(context.Context, Job) (again time.Duration, err error)

const (
	workersPerTask = 8
	maxAttempts    = 8
	jobTimeout     = 2 * time.Hour
	// stopGrace is how long a running step gets to finish before it is cancelled.
	stopGrace = 5 * time.Second
)

// Queue is the job queue. A nil Queue drops what it is given, for a command that does its own work.
type Queue struct {
	store    *store.Store
	log      *slog.Logger
	client   *river.Client[*sql.Tx]
	handlers map[Task]Handler
	hurried  chan Job
}

// Open prepares the queue's tables. Nothing runs before Run.
func Open(ctx context.Context, s *store.Store, logger *slog.Logger) (*Queue, error) {
	var driver riverdriver.Driver[*sql.Tx] = riversqlite.New(s.Pool())
	if s.IsPostgres() {
		driver = riverdatabasesql.New(s.Pool())
	}
	logger = slog.New(quiet{logger.Handler()})
	if err := migrate(ctx, s, driver, logger); err != nil {
		return nil, err
	}
	q := &Queue{store: s, log: logger, hurried: make(chan Job)}
	config := &river.Config{
		Logger:            logger,
		Workers:           river.NewWorkers(),
		Queues:            map[string]river.QueueConfig{},
		PollOnly:          true,
		FetchCooldown:     5 * time.Millisecond,
		FetchPollInterval: 500 * time.Millisecond,

		MaxAttempts:          maxAttempts,
		JobTimeout:           jobTimeout,
		RescueStuckJobsAfter: jobTimeout + time.Hour,
		SoftStopTimeout:      stopGrace,

		CompletedJobRetentionPeriod: time.Hour,
		CancelledJobRetentionPeriod: time.Hour,
		DiscardedJobRetentionPeriod: 24 * time.Hour,
	}
	for _, task := range tasks {
		config.Queues[string(task)] = river.QueueConfig{MaxWorkers: workersPerTask}
	}
	river.AddWorker(config.Workers, river.WorkFunc(q.work))
	var err error
	q.client, err = river.NewClient(driver, config)
	return q, err
}

func (q *Queue) work(ctx context.Context, queued *river.Job[Job]) error {
	job := queued.Args
	again, err := q.handlers[job.Task](ctx, job)
	if err != nil && ctx.Err() == nil {
		q.log.Error("a job failed", "task", job.Task, "project", job.Project, "subject", job.Subject, "error", err)
		return err
	}
	if again > 0 {
		return river.JobSnooze(again)
	}
	return err
}

func migrate(ctx context.Context, s *store.Store, driver riverdriver.Driver[*sql.Tx], logger *slog.Logger) error {
	unlock, err := s.Lock(ctx, "migrate")
	if err != nil {
		return err
	}
	defer unlock()
	migrator, err := rivermigrate.New(driver, &rivermigrate.Config{Logger: logger})
	if err == nil {
		_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	}
	return err
}

// Add queues jobs in the transaction that causes them.
func (q *Queue) Add(ctx context.Context, tx *store.Store, jobs ...Job) error {
	if q == nil || len(jobs) == 0 {
		return nil
	}
	var params []river.InsertManyParams
	for _, job := range jobs {
		options := &river.InsertOpts{Queue: string(job.Task)}
		params = append(params, river.InsertManyParams{Args: job, InsertOpts: options})
	}
	_, err := q.client.InsertManyTx(ctx, tx.Tx(), params)
	return err
}

// AddNow is Add in a transaction of its own.
func (q *Queue) AddNow(ctx context.Context, jobs ...Job) error {
	if q == nil || len(jobs) == 0 {
		return nil
	}
	return q.store.Transaction(ctx, func(tx *store.Store) error { return q.Add(ctx, tx, jobs...) })
}

// Hurry also starts a queued job at once, if a worker is free: River looks for new jobs only now and then.
func (q *Queue) Hurry(job Job) {
	if q != nil {
		select {
		case q.hurried <- job:
		default:
		}
	}
}

// Run works on jobs until ctx ends, and returns when the last has stopped.
func (q *Queue) Run(ctx context.Context, handlers map[Task]Handler) error {
	q.handlers = handlers
	if err := q.client.Start(ctx); err != nil && ctx.Err() == nil {
		return err
	}
	var workers sync.WaitGroup
	for range workersPerTask {
		workers.Go(func() {
			for ctx.Err() == nil {
				select {
				case job := <-q.hurried:
					_, _ = q.handlers[job.Task](ctx, job) // The queued job tries again, and reports.
				case <-ctx.Done():
				}
			}
		})
	}
	workers.Wait()
	<-q.client.Stopped()
	return nil
}

// quiet drops River's routine log lines.
type quiet struct{ slog.Handler }

func (q quiet) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && q.Handler.Enabled(ctx, level)
}
