package servers

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"flashsale/internal/tools/stack/supervisor"
)

// ZooKeeper is a ZooKeeper server: alone, or one of the ensemble that Extra lists.
type ZooKeeper struct {
	Name string
	Port int
	// ID is its number in an ensemble.
	ID int
	// Extra lines of zoo.cfg override the others.
	Extra []string
}

// Spec returns how to run the server.
func (z ZooKeeper) Spec(host Host) (supervisor.Spec, error) {
	java, err := host.find("zookeeper", "java")
	if err != nil {
		return supervisor.Spec{}, err
	}
	classPath, err := zooKeeperClassPath(host.Prefix)
	if err != nil {
		return supervisor.Spec{}, err
	}
	config := lines([]string{
		"clientPortAddress=127.0.0.1",
		fmt.Sprint("clientPort=", z.Port),
		"dataDir=./data/" + z.Name,
		// Sessions expire on a tick, so a short one notices a dead node sooner.
		"tickTime=250",
		"minSessionTimeout=1000",
		"maxSessionTimeout=40000",
		"initLimit=80",
		"syncLimit=20",
		"maxClientCnxns=0",
		"preAllocSize=4096",
		"autopurge.purgeInterval=1",
		"admin.enableServer=false",
		"4lw.commands.whitelist=srvr,ruok,mntr,cons,wchs",
	}, z.Extra)
	mainClass := "org.apache.zookeeper.server.ZooKeeperServerMain"
	if z.ID != 0 {
		mainClass = "org.apache.zookeeper.server.quorum.QuorumPeerMain"
	}
	return supervisor.Spec{
		Name: z.Name,
		Command: func(func(*exec.Cmd) error) (*exec.Cmd, error) {
			if err := host.configure(z.Name, map[string]string{"zoo.cfg": config}); err != nil {
				return nil, err
			}
			if z.ID != 0 {
				if err := os.WriteFile(filepath.Join(host.Folder.Data(z.Name), "myid"), []byte(strconv.Itoa(z.ID)), 0o600); err != nil {
					return nil, err
				}
			}
			return host.command(z.Name, java,
				"-Xms32m", "-Xmx256m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData",
				"-XX:+ExitOnOutOfMemoryError", "-Djava.net.preferIPv4Stack=true", "-Dzookeeper.jmx.log4j.disable=true",
				// A kill between the first log file and the first snapshot must not stop the next start.
				"-Dzookeeper.snapshot.trust.empty=true",
				"-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-Dorg.slf4j.simpleLogger.showDateTime=true",
				"-Dorg.slf4j.simpleLogger.dateTimeFormat=yyyy-MM-dd'T'HH:mm:ss.SSSXXX",
				"-cp", classPath, mainClass, "./run/"+z.Name+"/zoo.cfg"), nil
		},
		Ready: func(ctx context.Context) error { return ProbeZooKeeper(ctx, Addr(z.Port)) },
	}, nil
}

// zooKeeperClassPath finds an unpacked Apache release at the prefix, or Debian's package.
func zooKeeperClassPath(prefix string) (string, error) {
	if prefix != "" {
		if jars, _ := filepath.Glob(filepath.Join(prefix, "lib", "zookeeper-*.jar")); len(jars) > 0 {
			return filepath.Join(prefix, "lib", "*"), nil
		}
	}
	const jar = "/usr/share/java/zookeeper.jar"
	if _, err := os.Stat(jar); err != nil {
		return "", missing(jar, "zookeeper")
	}
	// The jar's manifest leaves out a logger, and the parts of Netty that TLS needs.
	jars := []string{jar}
	for _, name := range []string{"slf4j-simple", "netty-codec", "netty-resolver", "netty-transport-native-unix-common"} {
		jars = append(jars, "/usr/share/java/"+name+".jar")
	}
	return strings.Join(jars, string(filepath.ListSeparator)), nil
}

// ProbeZooKeeper returns nil if the server takes requests.
func ProbeZooKeeper(ctx context.Context, addr string) error {
	return converse(ctx, addr, "srvr", "Mode: ")
}

// ProbeZooKeeperLeader returns nil if the server leads its ensemble.
func ProbeZooKeeperLeader(ctx context.Context, addr string) error {
	return converse(ctx, addr, "srvr", "Mode: leader")
}
