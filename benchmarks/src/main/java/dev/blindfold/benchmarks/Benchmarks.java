package dev.blindfold.benchmarks;

import static java.util.Objects.requireNonNull;

import dev.blindfold.benchmarks.advice.AdviceBenchmark;
import dev.blindfold.benchmarks.ciphers.CiphersBenchmark;
import dev.blindfold.benchmarks.ciphers.CpcbcBenchmark;
import dev.blindfold.benchmarks.copy.CopyBenchmark;
import dev.blindfold.benchmarks.fs.FileSystemBenchmark;
import dev.blindfold.benchmarks.fs.WorkloadsBenchmark;
import dev.blindfold.benchmarks.homomorphic.PaillierBenchmark;
import dev.blindfold.benchmarks.homomorphic.SumBenchmark;
import dev.blindfold.benchmarks.homomorphic.TotalBenchmark;
import dev.blindfold.benchmarks.memory.MemoryBenchmark;
import dev.blindfold.benchmarks.pool.CrowdBenchmark;
import dev.blindfold.benchmarks.pool.SoakBenchmark;
import dev.blindfold.benchmarks.schemes.SchemesBenchmark;
import dev.blindfold.benchmarks.sizes.SizesBenchmark;
import dev.blindfold.benchmarks.space.ReplicasBenchmark;
import dev.blindfold.benchmarks.space.SpaceBenchmark;
import dev.blindfold.benchmarks.speed.LookupBenchmark;
import dev.blindfold.benchmarks.speed.SpeedBenchmark;
import dev.blindfold.benchmarks.splice.SpliceBenchmark;
import dev.blindfold.benchmarks.storage.StorageBenchmark;
import dev.blindfold.benchmarks.streaming.StreamingBenchmark;
import dev.blindfold.benchmarks.tpch.TpchBenchmark;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.Spec;

@Command(
        name = "./dev bench",
        description = "Runs one benchmark, or with no name all of them.",
        showDefaultValues = true,
        scope = ScopeType.INHERIT,
        subcommands = {
            SpeedBenchmark.class,
            LookupBenchmark.class,
            SchemesBenchmark.class,
            SizesBenchmark.class,
            PaillierBenchmark.class,
            SumBenchmark.class,
            TotalBenchmark.class,
            CiphersBenchmark.class,
            CpcbcBenchmark.class,
            SpliceBenchmark.class,
            FileSystemBenchmark.class,
            WorkloadsBenchmark.class,
            StorageBenchmark.class,
            CopyBenchmark.class,
            TpchBenchmark.class,
            SpaceBenchmark.class,
            ReplicasBenchmark.class,
            MemoryBenchmark.class,
            CrowdBenchmark.class,
            SoakBenchmark.class,
            StreamingBenchmark.class,
            AdviceBenchmark.class,
        })
public final class Benchmarks implements Callable<Integer> {
    @Spec
    @Nullable
    CommandSpec spec;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            scope = ScopeType.INHERIT,
            description = "Shows this help.")
    boolean help;

    public static void main(String[] arguments) {
        System.exit(commandLine().execute(arguments));
    }

    private static CommandLine commandLine() {
        return new CommandLine(new Benchmarks()).setCaseInsensitiveEnumValuesAllowed(true);
    }

    @Override
    public Integer call() {
        int worst = 0;
        for (String name : requireNonNull(spec).subcommands().keySet()) {
            System.out.println("\n# " + name);
            worst = Math.max(worst, commandLine().execute(name));
        }
        return worst;
    }
}
