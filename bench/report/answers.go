package report

import "fmt"

// Way is how claims reach the nodes.
type Way string

// The ways.
const (
	Straight     Way = "straight"
	ThroughNginx Way = "nginx"
)

// What is measured for each value of --answer-after.
var (
	Ways              = []Way{Straight, ThroughNginx}
	AnswerPercentiles = []int{50, 99}
)

// AnswerRate names the stored wins a second with a value of --answer-after.
func AnswerRate(setting string, way Way) ID { return ID(fmt.Sprintf("after-%s-%s", setting, way)) }

// AnswerRatio names the rate of broker against that of redis.
func AnswerRatio(way Way) ID { return AnswerRate("broker", way) + "-ratio" }

// AnswerLatency names a percentile of a claim's time, at half the peak of redis.
func AnswerLatency(setting string, way Way, percentile int) ID {
	return ID(fmt.Sprintf("%s-p%d", AnswerRate(setting, way), percentile))
}

func answerFigures() (figures []figure) {
	settings := []string{"redis", "broker"}
	for _, way := range Ways {
		where := map[Way]string{Straight: "at one node", ThroughNginx: "through nginx"}[way]
		for _, setting := range settings {
			figures = append(figures, figure{AnswerRate(setting, way), fmt.Sprintf("Stored wins with `%s`, %s", setting, where), "/s", none})
		}
		figures = append(figures, figure{AnswerRatio(way), "`broker` against `redis`, " + where, "×", atLeast(0.7)})
		for _, percentile := range AnswerPercentiles {
			for _, setting := range settings {
				figures = append(figures, figure{AnswerLatency(setting, way, percentile), fmt.Sprintf("p%d with `%s`, %s, at half the peak of `redis`", percentile, setting, where), "ms", none})
			}
		}
	}
	return figures
}
