//go:build unix

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/capture/capture/internal/testkit"
	"github.com/capture/capture/record"
)

type actionStep struct {
	If, Run, Uses string
	Dir           string `yaml:"working-directory"`
	Env, With     map[string]string
}

type actionFile[Step any] struct {
	Inputs map[string]struct{ Default string }
	Runs   struct{ Steps []Step }
}

func readAction[Step any](t *testing.T) actionFile[Step] {
	t.Helper()
	text, err := os.ReadFile("../action.yml")
	var action actionFile[Step]
	if err == nil {
		err = yaml.Unmarshal(text, &action)
	}
	if err != nil {
		t.Fatal(err)
	}
	return action
}

// A job runs the shell steps of action.yml the way a runner does.
type job struct {
	*sandbox
	context map[string]string
	// meanwhile is called with the process of the step that records.
	meanwhile func(*os.Process)
	uploaded  []string
}

func newJob(t *testing.T, inputs map[string]string) *job {
	testkit.Need(t, "bash")
	j := &job{sandbox: newSandbox(t), context: map[string]string{}}
	for name, input := range readAction[actionStep](t).Inputs {
		j.context["inputs."+name] = input.Default
	}
	for name, value := range inputs {
		j.context["inputs."+name] = value
	}
	checkout, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	j.write("summary", "")
	j.env = append(j.env, "GITHUB_ACTION_PATH="+checkout, "RUNNER_TEMP="+j.dir, "GITHUB_OUTPUT="+j.path("outputs"),
		"GITHUB_STEP_SUMMARY="+j.path("summary"), "GITHUB_JOB=test", "GITHUB_SHA=abc123", "GITHUB_REF=refs/heads/main",
		"GITHUB_WORKFLOW=CI $(touch injected)", "GITHUB_RUN_ID=7")
	return j
}

func (j *job) expand(text string) string {
	return regexp.MustCompile(`\$\{\{ (\S+) \}\}`).ReplaceAllStringFunc(text, func(expression string) string {
		value, known := j.context[strings.Fields(expression)[1]]
		if !known {
			j.t.Fatalf("%s has no value", expression)
		}
		return value
	})
}

// runSteps returns the log, and the status of the last step that failed.
func (j *job) runSteps() (result outcome) {
	for _, step := range readAction[actionStep](j.t).Runs.Steps {
		switch {
		case result.status != 0 && !strings.HasPrefix(step.If, "always()"):
			continue
		case step.Uses != "":
			j.uploaded, _ = filepath.Glob(filepath.Join(j.expand(step.With["path"]), "*"))
			continue
		}
		cmd := j.command("bash", "--noprofile", "--norc", "-e", "-o", "pipefail", "-c", j.expand(step.Run))
		cmd.Dir, cmd.Env = j.path(j.expand(step.Dir)), slices.Clone(j.env)
		for name, value := range step.Env {
			cmd.Env = append(cmd.Env, name+"="+j.expand(value))
		}
		j.runStep(cmd, step, &result)
		for line := range strings.Lines(j.read("outputs")) {
			name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
			j.context["steps.prepare.outputs."+name] = value
		}
	}
	return result
}

func (j *job) runStep(cmd *exec.Cmd, step actionStep, result *outcome) {
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	j.start(cmd)
	if j.meanwhile != nil && strings.HasSuffix(step.Run, " record") {
		j.meanwhile(cmd.Process)
	}
	if cmd.Wait() != nil {
		result.status = cmd.ProcessState.ExitCode()
	}
	result.stdout, result.stderr = result.stdout+stdout.String(), result.stderr+stderr.String()
}

func (j *job) file() string {
	return strings.TrimPrefix(j.context["steps.prepare.outputs.file"], j.dir)
}

func (j *job) reported(words ...string) {
	j.t.Helper()
	contains(j.t, j.read("summary"), words...)
	equal(j.t, "uploaded", fmt.Sprint(j.uploaded), fmt.Sprint([]string{j.context["steps.prepare.outputs.page"], j.path(j.file())}))
}

func TestActionReportsAFailureAndKeepsInputsText(t *testing.T) {
	const label = `$(touch injected) "; touch injected; *`
	j := newJob(t, map[string]string{
		"run":               "basename \"$PWD\"\necho \"${ACTION_SCRIPT-unset}\"\n(exit 5) | cat\necho not reached",
		"working-directory": "sub folder", "timeout": "10m", "flags": "  --label=note=" + label + "\r\n\n# a comment\n--kill-leaks",
	})
	if err := os.Mkdir(j.path("sub folder"), 0o755); err != nil {
		t.Fatal(err)
	}
	got := j.runSteps()
	equal(t, got.stderr, got, outcome{"sub folder\nunset\n", got.stderr, 5})
	j.reported("5")
	header := only[*record.Header](t, j.whole(j.file()))
	equal(t, "labels", fmt.Sprint(header.Labels),
		"map[commit:abc123 job:test note:"+label+" ref:refs/heads/main run:7 workflow:CI $(touch injected)]")
	equal(t, "settings", fmt.Sprint(header.Settings.TimeoutMS, header.Settings.KillLeaks), "600000 true")
	equal(t, "files made by an input", j.sh("find . -name injected").stdout, "")
}

func TestActionRefusesBadInputsBeforeTheScript(t *testing.T) {
	for cause, inputs := range map[string]map[string]string{
		"must be one flag": {"run": "echo ran", "flags": "--grace\n10s"},
		"is empty":         {"run": ""},
		"--timeout":        {"run": "echo ran", "timeout": "1s -- echo"},
	} {
		got := newJob(t, inputs).runSteps()
		equal(t, cause, got, outcome{stderr: got.stderr, status: 125})
		contains(t, got.stderr, cause)
	}
}

func TestActionReportsACancelAndAKilledRecorder(t *testing.T) {
	for signal, want := range map[syscall.Signal]string{syscall.SIGINT: "SIGINT", syscall.SIGKILL: "ncomplete"} {
		j := newJob(t, map[string]string{"run": "echo up >ready; exec sleep 30"})
		j.meanwhile = func(step *os.Process) {
			j.await("ready")
			testkit.Eventually(t, "the capture has the root", func() bool {
				all, _ := j.records(j.file())
				return len(every[*record.Sample](all)) > 0
			})
			if err := step.Signal(signal); err != nil {
				t.Fatal(err)
			}
		}
		equal(t, "the step failed", j.runSteps().status != 0, true)
		j.reported(want)
	}
}

func TestActionAndWorkflowsPassActionlint(t *testing.T) {
	actionlint := testkit.Need(t, "actionlint")
	s := newSandbox(t)
	// actionlint reads steps only in a workflow.
	action := readAction[map[string]any](t)
	inputs := map[string]any{}
	for name := range action.Inputs {
		inputs[name] = map[string]string{"type": "string"}
	}
	workflow, err := yaml.Marshal(map[string]any{
		"on":   map[string]any{"workflow_call": map[string]any{"inputs": inputs}},
		"jobs": map[string]any{"action": map[string]any{"runs-on": "ubuntu-latest", "steps": action.Runs.Steps}},
	})
	if err != nil {
		t.Fatal(err)
	}
	s.write("action-steps.yml", string(workflow))
	lint := s.command(actionlint, s.path("action-steps.yml"), ".github/workflows/ci.yml")
	lint.Dir = ".."
	equal(t, "actionlint", s.run(lint), outcome{})
}

func TestGitLabRecipe(t *testing.T) {
	var pipeline struct {
		Test struct {
			Script    []string
			After     []string `yaml:"after_script"`
			Artifacts struct{ Paths []string }
		}
	}
	if err := yaml.Unmarshal([]byte(recipes(t, "ci.md", "yaml")["GitLab"]), &pipeline); err != nil {
		t.Fatal(err)
	}
	testkit.Need(t, "make")
	s := newSandbox(t)
	s.env = append(s.env, "CI_COMMIT_SHA=abc123")
	s.write("Makefile", "test:\n\tfalse\n")
	equal(t, "script", s.sh(pipeline.Test.Script[0]).status, 2)
	equal(t, "after_script", s.sh(pipeline.Test.After[0]), outcome{})
	equal(t, "label", only[*record.Header](t, s.whole(pipeline.Test.Artifacts.Paths[0])).Labels["commit"], "abc123")
	contains(t, s.read(pipeline.Test.Artifacts.Paths[1]), "make test")
}
