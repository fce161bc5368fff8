package dev.blindfold.sql.rel;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.batch.Batchable;
import dev.blindfold.sql.batch.CallKinds;
import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.check.PlanCheck;
import dev.blindfold.sql.plan.Describer;
import dev.blindfold.sql.plan.Plan;
import dev.blindfold.sql.plan.Source;
import dev.blindfold.sql.print.Printed;
import dev.blindfold.sql.print.Printer;
import dev.blindfold.sql.rewrite.Analysis;
import dev.blindfold.sql.rewrite.Obstacle;
import dev.blindfold.sql.rewrite.Rewriter;
import dev.blindfold.sql.rewrite.SeveralQueries;
import dev.blindfold.sql.rewrite.Unnesting;
import dev.blindfold.sql.secrecy.Effects;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Position;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.TreeMapper;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.With;
import dev.blindfold.values.Description;
import dev.blindfold.values.SqlType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Plans queries, in the database if they can run there, and otherwise split. */
public final class Finishing {
    private final Analysis analysis;
    private final Describer describer;

    public Finishing(Analysis analysis, Describer describer) {
        this.analysis = analysis;
        this.describer = describer;
    }

    /** A plan, and the types of its outputs. */
    public record Typed(Plan plan, List<SqlType> types) {}

    public Typed plan(Query query) {
        Plan.Direct direct;
        try {
            direct = new Rewriter(analysis).plan(query);
        } catch (Obstacle obstacle) {
            Plan.Finished finished = finish(query, obstacle, "SELECT");
            return new Typed(finished, Lists.map(finished.fields(), Description.Field::type));
        }
        return new Typed(direct, Lists.map(describe(direct), Description.Field::type));
    }

    /** Plans a constant. It is computed on the trusted side, and only what needs the database is fetched. */
    public Source.Computed planConstant(Expr constant, Obstacle reason) {
        Plan.Finished plan = finish(
                Query.of(Query.Select.of(List.of(new Target(constant, "value")), List.of(), null)), reason, "SELECT");
        return new Source.Computed(plan, plan.fields().getFirst().type());
    }

    public Plan.Finished finish(Query query, Obstacle reason, String tag) {
        Splitter splitter = new Splitter(analysis, reason, this::describe);
        Query split = splitter.split(query);
        List<Fetch> fetches = splitter.fetches();
        new SettingReads(analysis.effects(), query, reason).order(fetches, splitter.remoteCtes());
        Plan.Direct fetch = Lists.ifPresent(together(splitter), SeveralQueries::toDescribe);
        List<Description.Field> fetched = fetch == null ? List.of() : describe(fetch);

        List<Integer> arguments = new ArrayList<>();
        Query local = numberArguments(split, arguments);
        List<SqlType> types = Lists.map(arguments, analysis.parameters()::get);
        List<Plan.Piece> pieces = new ArrayList<>();
        List<With.Cte> tables = new ArrayList<>();
        Catalog catalog = analysis.effects().catalog();
        Map<Integer, Description.Field> opaque = new HashMap<>();
        for (Fetch each : fetches) {
            int first = types.size() - arguments.size();
            List<Plan.Carrier> carriers = new ArrayList<>();
            List<Target> columns = new ArrayList<>();
            for (Target target : each.targets()) {
                SqlType type = fetched.get(first + columns.size()).type();
                if (catalog.isPortable(type)) {
                    carriers.add(Plan.Carrier.of(type));
                } else {
                    carriers.add(PassThrough.carrier(local, each.column(target.value()))
                            .orElseThrow(() ->
                                    reason.refusal("A value has a type that only the database can compute with.")));
                    opaque.put(carriers.getLast().output(), fetched.get(first + columns.size()));
                    type = SqlType.BYTEA;
                }
                Expr column = Unnesting.unnest(new Expr.Param(types.size(), Position.NONE), type, catalog);
                // A value that is only returned can do without its collation.
                Optional<List<String>> collation = catalog.userTypes().isCollatable(type)
                                && PassThrough.carrier(local, each.column(target.value()))
                                        .isEmpty()
                        ? new FetchedCollations(
                                        analysis, describer, requireNonNull(fetch), splitter.remoteCtes(), reason)
                                .of(first + columns.size(), target.value())
                        : Optional.empty();
                columns.add(target.with(collation.isEmpty() ? column : new Expr.Collate(column, collation.get())));
                types.add(carriers.getLast().array());
            }
            pieces.add(new Plan.Piece(first, carriers, !each.aliases().isEmpty()));
            tables.add(new With.Cte(each.name(), List.of(), null, Query.of(Query.Select.of(columns, List.of(), null))));
        }
        Query indexed = new IndexedFetches(analysis, tables, types).query(local);
        Query whole = indexed.withWith(new With(false, tables).and(indexed.with()));
        Batchable batchable = Batchable.of(whole, pieces.size(), callKinds(whole));
        Plan.Flow flow = flow(batchable, fetches);
        if (flow != null && fetches.size() > 1) {
            fetch = requireNonNull(together(splitter)).toRun(flow.piece());
            PlanCheck.verify(fetch, analysis.secrets());
        }
        opaque.remove(-1);
        Printed text = Printer.print(whole);
        LocalQuery typing = new LocalQuery(whole, types, describer, reason);
        Description description = typing.describe(text);
        List<SqlType> wanted =
                typing.typesIfOpen(text, reusedAndInferred(arguments)).orElse(description.parameters());
        for (int i = 0; i < arguments.size(); i++) {
            analysis.parameters().infer(arguments.get(i), wanted.get(i), -1);
        }
        List<Description.Field> fields = new ArrayList<>(description.fields());
        opaque.forEach((output, real) ->
                fields.set(output, new Description.Field(fields.get(output).name(), 0, 0, real.type(), real.length())));
        return new Plan.Finished(
                fetch,
                pieces,
                flow,
                batchable,
                text,
                arguments,
                new WholeRows(analysis).retype(query, withOrigins(fields, query), reason),
                tag,
                splitter.isEager() ? reason.summary() : null,
                SimpleRowsPlanner.plan(
                        local,
                        tables,
                        pieces,
                        Lists.map(arguments, analysis.parameters()::get),
                        description.fields(),
                        catalog));
    }

    /** Of several fetches, the largest comes last, so that its batches are finished while it is still arriving. */
    private Plan.@Nullable Flow flow(Batchable query, List<Fetch> fetches) {
        if (fetches.size() <= 1) {
            return fetches.isEmpty() ? null : new Plan.Flow(0, query.need(0));
        }
        List<Double> sizes = Lists.map(fetches, this::mostRows);
        int largest = sizes.indexOf(Collections.max(sizes));
        return new Plan.Flow(largest, query.need(largest));
    }

    /** An estimate for the largest table that it reads. */
    private double mostRows(Fetch fetch) {
        return Trees.inventory(fetch.query()).leaves().stream()
                .flatMap(leaf -> Stream.ofNullable(analysis.bound().tables().get(leaf.name())))
                .mapToDouble(table -> describer.statistics(table.oid()).rows())
                .max()
                .orElse(Double.NEGATIVE_INFINITY);
    }

    private CallKinds callKinds(Query query) {
        Effects effects = analysis.effects();
        return CallKinds.of(
                query, effects::isAggregate, effects::spansRows, call -> effects.isVolatile(Trees.inventory(call)));
    }

    public Describer describer() {
        return describer;
    }

    /** Checks a plan, and then has the database type its plain outputs and parameters. */
    public List<Description.Field> describe(Plan.Direct plan) {
        PlanCheck.verify(plan, analysis.secrets());
        Description description =
                describer.inDatabase(plan.text(), analysis.parameters().ofSlots(plan.slots()));
        analysis.parameters().learn(plan.slots(), description.parameters());
        return plan.fields(description.fields());
    }

    private @Nullable SeveralQueries together(Splitter splitter) {
        return splitter.fetches().isEmpty() && splitter.remoteCtes().ctes().isEmpty()
                ? null
                : new SeveralQueries(analysis, splitter.remoteCtes(), Lists.map(splitter.fetches(), Fetch::query));
    }

    /** The positions of the arguments that another of their uses has typed. */
    private Set<Integer> reusedAndInferred(List<Integer> arguments) {
        Set<Integer> seen = new HashSet<>();
        Set<Integer> reused = new HashSet<>();
        for (Expr expr : analysis.inventory().expressions()) {
            if (expr instanceof Expr.Param it
                    && analysis.parameters().wasInferred(it.index())
                    && !seen.add(it.index())) {
                reused.add(it.index());
            }
        }
        return IntStream.range(0, arguments.size())
                .filter(i -> reused.contains(arguments.get(i)))
                .boxed()
                .collect(Collectors.toSet());
    }

    private static Query numberArguments(Query local, List<Integer> arguments) {
        Map<Integer, Integer> numbers = new LinkedHashMap<>();
        Query numbered = new TreeMapper() {
            @Override
            public Expr expr(Expr expr) {
                return expr instanceof Expr.Param it
                        ? new Expr.Param(numbers.computeIfAbsent(it.index(), _ -> numbers.size()), it.at())
                        : super.expr(expr);
            }
        }.query(local);
        arguments.addAll(numbers.keySet());
        return numbered;
    }

    /** Drivers find an output's table by the OID and number in its description. */
    private List<Description.Field> withOrigins(List<Description.Field> fields, Query query) {
        return Lists.generate(fields.size(), i -> {
            Description.Field field = fields.get(i);
            if (query.body() instanceof Query.Select select
                    && select.targets().get(i).value() instanceof Expr.Column column
                    && analysis.bound().column(column).isPresent()) {
                int table = requireNonNull(analysis.bound().tables().get(column.alias()))
                        .oid();
                return new Description.Field(
                        field.name(),
                        table,
                        analysis.bound().column(column).get().number(),
                        field.type(),
                        field.length());
            }
            return field;
        });
    }
}
