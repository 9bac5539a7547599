import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.TableDescriptor;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;

/** Runs a script for each three further arguments (input, output folder, written or discarded), and times it. */
public class FlinkJob {
  static final List<String> OUTPUTS =
      List.of("pages", "starts", "errors", "displays", "actions", "visitors", "order_lines");

  public static void main(String[] args) throws Exception {
    var script = Files.readString(Path.of(args[0]));
    for (int at = 1; at < args.length; at += 3) {
      var bound = script
          .replace("$APPLOG", source(args[at], "applog", "ODS_BASE_LOG"))
          .replace("$CDC", source(args[at], "cdc", "ODS_BASE_DB"));
      run(bound, args[at + 1], args[at + 2].equals("written"));
    }
  }

  /** The input is a folder's absolute path, or a Kafka broker. */
  static String source(String input, String folder, String topic) {
    if (input.startsWith("/")) return "'connector' = 'filesystem', 'path' = '%s/%s'".formatted(input, folder);
    return """
        'connector' = 'kafka', 'properties.bootstrap.servers' = '%s', 'topic' = '%s',
        'properties.max.poll.records' = '10000',
        'scan.startup.mode' = 'earliest-offset', 'scan.bounded.mode' = 'latest-offset'""".formatted(input, topic);
  }

  static void run(String script, String target, boolean isWritten) throws Exception {
    var tables = StreamTableEnvironment.create(StreamExecutionEnvironment.getExecutionEnvironment(settings(target)));
    for (var statement : script.split(";")) {
      tables.executeSql(statement);
      // The planner cannot see through a DataStream, so it does not redo the work for each table joined.
      if (statement.contains("CREATE VIEW changes")) {
        tables.createTemporaryView("shop", tables.toDataStream(tables.from("changes")));
      }
    }
    var inserts = tables.createStatementSet();
    for (var name : OUTPUTS) {
      var sink = isWritten
          ? TableDescriptor.forConnector("filesystem").format("csv").option("path", target + "/" + name)
          : TableDescriptor.forConnector("blackhole");
      inserts.addInsert(sink.build(), tables.from(name));
    }
    // The job's own clock leaves out planning and the start of the cluster.
    var result = inserts.execute().getJobClient().orElseThrow().getJobExecutionResult().get();
    System.out.println("elapsed ms: " + result.getNetRuntime());
  }

  /** Mini-batches stay off: they turn a dedup's output into updates, which files cannot take. */
  static Configuration settings(String target) {
    var settings = new Configuration();
    // There are no web pages to turn off, since flink-runtime-web is not installed.
    List.of("rest.address", "rest.bind-address", "jobmanager.bind-host", "taskmanager.host", "taskmanager.bind-host")
        .forEach(key -> settings.setString(key, "127.0.0.1"));
    settings.setString("parallelism.default", "" + Runtime.getRuntime().availableProcessors());
    settings.setString("pipeline.object-reuse", "true");
    settings.setString("restart-strategy.type", "none");
    settings.setString("state.backend.type", "hashmap");
    settings.setString("taskmanager.memory.network.min", "256mb");
    settings.setString("taskmanager.memory.network.max", "256mb");
    settings.setString("execution.checkpointing.interval", "30s");
    settings.setString("execution.checkpointing.dir", Path.of(target, "checkpoints").toUri().toString());
    // Without this, each output gets a scan of its own, and the input is parsed again for each.
    settings.setString("table.optimizer.reuse-optimize-block-with-digest-enabled", "true");
    return settings;
  }
}
