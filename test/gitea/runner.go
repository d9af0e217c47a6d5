package gitea

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"
)

// Runner takes jobs from Gitea's Actions as a runner would, and runs nothing.
// That gives a test a real job's token and event.
type Runner struct {
	server      *Server
	uuid, token string
}

// Job is a job that Gitea takes to be running.
type Job struct {
	ID      string
	Context struct {
		Token     string
		EventName string `json:"event_name"`
		Event     json.RawMessage
	}
	runner *Runner
}

// NewRunner registers a runner for one of runs-on's labels.
func (r *Repo) NewRunner(label string) (*Runner, error) {
	registration, _, err := r.Root().CreateRepoActionRunnerRegistrationToken(r.Owner, r.Name)
	if err != nil {
		return nil, err
	}
	var answer struct{ Runner struct{ UUID, Token string } }
	runner := &Runner{server: r.Server}
	err = runner.call("Register", fmt.Sprintf(`{"name": "test", "token": %q, "labels": [%q]}`, registration.Token, label), &answer)
	runner.uuid, runner.token = answer.Runner.UUID, answer.Runner.Token
	return runner, err
}

// Take waits for the next job.
func (r *Runner) Take() (*Job, error) {
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		var answer struct{ Task *Job }
		if err := r.call("FetchTask", `{}`, &answer); err != nil {
			return nil, err
		}
		if answer.Task != nil {
			answer.Task.runner = r
			return answer.Task, nil
		}
	}
	return nil, errors.New("no workflow started")
}

// Fail ends the job with one line in its log.
func (j *Job) Fail(line string) error {
	now := time.Now().UTC().Format(time.RFC3339)
	return errors.Join(
		j.runner.call("UpdateLog", fmt.Sprintf(`{"taskId": %q, "rows": [{"time": %q, "content": %q}], "noMore": true}`, j.ID, now, line), &struct{}{}),
		j.runner.call("UpdateTask", fmt.Sprintf(`{"state": {"id": %q, "result": "RESULT_FAILURE", "stoppedAt": %q}}`, j.ID, now), &struct{}{}),
	)
}

// call speaks the Connect protocol, in its JSON form.
func (r *Runner) call(method, message string, answer any) error {
	request, err := http.NewRequest(http.MethodPost, r.server.URL+"/api/actions/runner.v1.RunnerService/"+method, bytes.NewBufferString(message))
	if err != nil {
		return err
	}
	request.Header = http.Header{"Content-Type": {"application/json"}, "X-Runner-Uuid": {r.uuid}, "X-Runner-Token": {r.token}}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		return errors.Join(fmt.Errorf("%s: %s: %s", method, response.Status, body), err)
	}
	return json.Unmarshal(body, answer)
}
