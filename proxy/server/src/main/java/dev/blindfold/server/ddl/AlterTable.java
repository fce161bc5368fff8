package dev.blindfold.server.ddl;

import dev.blindfold.server.table.AlterColumn;
import dev.blindfold.server.table.Audit;
import dev.blindfold.server.table.CheckNames;
import dev.blindfold.server.table.Checks;
import dev.blindfold.server.table.ColumnStorage;
import dev.blindfold.server.table.Dependents;
import dev.blindfold.server.table.Mentions;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.server.table.Scratch;
import dev.blindfold.server.table.TableColumn;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.ddl.SqlText;
import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** ALTER TABLE that involves an encrypted relation. Its subcommands run one by one, in PostgreSQL's order. */
final class AlterTable {
    /** What leaves a cell's meaning alone. */
    private static final Set<String> BLIND = Set.of(
            "AT_SetNotNull",
            "AT_DropNotNull",
            "AT_SetStatistics",
            "AT_SetOptions",
            "AT_ResetOptions",
            "AT_DropIdentity",
            "AT_DropExpression",
            "AT_AlterConstraint",
            "AT_ChangeOwner",
            "AT_ClusterOn",
            "AT_DropCluster",
            "AT_SetLogged",
            "AT_SetUnLogged",
            "AT_DropOids",
            "AT_SetAccessMethod",
            "AT_SetTableSpace",
            "AT_SetRelOptions",
            "AT_ResetRelOptions",
            "AT_GenericOptions",
            "AT_ReplicaIdentity",
            "AT_EnableRowSecurity",
            "AT_DisableRowSecurity",
            "AT_ForceRowSecurity",
            "AT_NoForceRowSecurity",
            "AT_EnableTrig",
            "AT_EnableAlwaysTrig",
            "AT_EnableReplicaTrig",
            "AT_DisableTrig",
            "AT_EnableTrigAll",
            "AT_DisableTrigAll",
            "AT_EnableTrigUser",
            "AT_DisableTrigUser",
            "AT_DisableRule");

    private record Subcommand(Node node, SqlText.Span span) {
        String type() {
            return node.text("subtype");
        }

        int pass() {
            return switch (type()) {
                case "AT_DropColumn", "AT_DropConstraint", "AT_DropNotNull", "AT_DropIdentity", "AT_DropExpression" ->
                    0;
                case "AT_ColumnDefault" -> node.has("def") ? 5 : 0;
                case "AT_AlterColumnType" -> 1;
                case "AT_AddColumn" -> 2;
                case "AT_SetNotNull", "AT_SetExpression" -> 3;
                case "AT_AddConstraint" -> DeclaredKey.is(node.child("def")) ? 5 : 4;
                default -> 6;
            };
        }
    }

    private final SchemaWork work;
    private final ParsedStatement statement;
    private final Mentions mentions;
    private final SqlText text;
    private final Node target;
    private final SqlText.Span commands;
    private final String alter;

    AlterTable(SchemaWork work, ParsedStatement statement, Mentions mentions) {
        this.work = work;
        this.statement = statement;
        this.mentions = mentions;
        text = new SqlText(statement);
        target = statement.node().child("relation");
        int afterName = text.skip(text.dottedName(target.location()).end(), ")", "*");
        commands = text.from(afterName);
        alter = text.text(new SqlText.Span(text.whole().start(), afterName));
    }

    String run() {
        List<Node> nodes = statement.node().children("cmds");
        boolean concurrent = nodes.stream()
                .anyMatch(node -> node.has("def") && node.child("def").flag("concurrent"));
        Optional<Relation> found = work.find(target);
        if (mentions.encrypted().isEmpty() || found.isEmpty()) {
            return concurrent ? SchemaWork.forward(statement, work.context()::runAlone) : work.forward(statement);
        }
        if (concurrent) {
            throw SqlException.refusal(
                    "a partition with encrypted columns cannot be detached concurrently", "Leave CONCURRENTLY out.");
        }
        if (nodes.stream().allMatch(node -> BLIND.contains(node.text("subtype")))) {
            return work.forward(statement);
        }
        int table = found.get().oid();
        List<SqlText.Span> spans = text.items(commands);
        List<DeclaredKey> keys = new ArrayList<>();
        IntStream.range(0, nodes.size())
                .mapToObj(index -> new Subcommand(nodes.get(index), spans.get(index)))
                .sorted(Comparator.comparingInt(Subcommand::pass))
                .forEachOrdered(subcommand -> {
                    run(subcommand, work.relation(table), keys);
                    work.changed();
                });
        keys.forEach(key -> key.add(work, table, alter));
        Audit.settle(work, table);
        return statement.node().text("objtype").replace("OBJECT_", "ALTER ").replace('_', ' ');
    }

    private void run(Subcommand subcommand, Relation table, List<DeclaredKey> keys) {
        Node node = subcommand.node();
        Mentions own = new Mentions(List.of(table));
        Optional<AlterColumn> column = TableColumn.encryptedIn(table).stream()
                .filter(each -> each.name().equals(node.text("name")))
                .findFirst()
                .map(each -> new AlterColumn(work, each, !target.flag("inh")));
        Runnable asWritten = () -> work.runEdited(alter + " " + text.text(subcommand.span()));
        switch (subcommand.type()) {
            case "AT_AddColumn" -> {
                own.refuseColumnsIn(node, "an expression of the new column");
                List<DeclaredKey> declared = DeclaredKey.cutFrom(node.child("def"), text, subcommand.span());
                Inheritance.refuseMerging(work, table, node.child("def").text("colname"));
                CheckNames.avoiding(work, table, node, asWritten);
                if (table.column(node.child("def").text("colname")).isEmpty()) {
                    keys.addAll(declared);
                }
            }
            case "AT_DropColumn" ->
                column.ifPresentOrElse(
                        each -> each.drop(alter, node.text("behavior").equals("DROP_CASCADE")), asWritten);
            case "AT_ColumnDefault" ->
                column.ifPresentOrElse(each -> each.setDefault(text.text(subcommand.span())), asWritten);
            case "AT_AlterColumnType" ->
                column.ifPresentOrElse(
                        each -> new Retyping(work, each, text, subcommand.span()).run(node.child("def")), () -> {
                            own.refuseColumnsIn(node, "USING");
                            asWritten.run();
                        });
            case "AT_SetStorage" ->
                column.ifPresentOrElse(
                        each -> work.runEdited(alter + " "
                                + ColumnStorage.translate(work, each.column(), text.text(subcommand.span()))),
                        asWritten);
            case "AT_SetCompression" -> {
                // Any cell can be compressed, but not any type.
                column.map(AlterColumn::column)
                        .ifPresent(each -> Scratch.altered(
                                work, each, each.entry().type(), text.text(subcommand.span()), _ -> true));
                asWritten.run();
            }
            case "AT_SetExpression" -> {
                own.refuseColumnsIn(node, "the generated column");
                if (column.isPresent()) {
                    throw new SqlException(
                            SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE,
                            "column \"%s\" of relation \"%s\" is not a generated column"
                                    .formatted(node.text("name"), table.name().name()));
                }
                asWritten.run();
            }
            case "AT_AddConstraint" -> addConstraint(subcommand, table, keys, asWritten);
            case "AT_DropConstraint" ->
                Checks.named(work, table, node.text("name"), !target.flag("inh"))
                        .ifPresentOrElse(Checks::drop, asWritten);
            case "AT_ValidateConstraint" ->
                Checks.named(work, table, node.text("name"), false).ifPresentOrElse(Checks::validate, asWritten);
            case "AT_AttachPartition" ->
                withOther(
                        node.child("def").child("name"),
                        child -> Inheritance.join(work, table, child, asWritten),
                        asWritten);
            case "AT_DetachPartition" ->
                withOther(
                        node.child("def").child("name"),
                        child -> Inheritance.leave(work, table, child, asWritten),
                        asWritten);
            case "AT_AddInherit" ->
                withOther(node.child("def"), parent -> Inheritance.join(work, parent, table, asWritten), asWritten);
            case "AT_DropInherit" ->
                withOther(node.child("def"), parent -> Inheritance.leave(work, parent, table, asWritten), asWritten);
            default -> {
                boolean aboutPlainColumn = column.isEmpty() && subcommand.type().endsWith("Identity");
                if (!BLIND.contains(subcommand.type()) && !aboutPlainColumn) {
                    throw SqlException.refusal(
                            "this form of ALTER cannot be used on "
                                    + table.name().name() + ", which has encrypted columns",
                            "Remove the labels first.");
                }
                asWritten.run();
            }
        }
    }

    private void addConstraint(Subcommand subcommand, Relation table, List<DeclaredKey> keys, Runnable asWritten) {
        Node constraint = subcommand.node().child("def");
        Checks.requireFreeName(table, constraint.text("conname"));
        List<TableColumn> encrypted = new Mentions(List.of(table)).columnsIn(constraint);
        if (constraint.flag("without_overlaps")) {
            for (TableColumn column : TableColumn.encryptedIn(table)) {
                if (constraint.names("keys").contains(column.name())) {
                    throw Dependents.refusal("a key WITHOUT OVERLAPS", column.toString());
                }
            }
        }
        if (DeclaredKey.is(constraint)) {
            keys.add(DeclaredKey.ofTable(constraint, text, subcommand.span()));
        } else if (encrypted.isEmpty()) {
            CheckNames.avoiding(work, table, constraint, asWritten);
        } else if (constraint.text("contype").equals("CONSTR_CHECK")
                && Mentions.referencesIn(constraint).size() == 1) {
            Checks.add(
                    new AlterColumn(work, encrypted.getFirst(), !target.flag("inh")),
                    constraint,
                    text.text(text.parenthesized(constraint.location())));
        } else {
            throw Dependents.refusal(
                    "a constraint over several columns", encrypted.getFirst().toString());
        }
    }

    /** The database reports a table that does not exist. */
    private void withOther(Node rangeVar, Consumer<Relation> step, Runnable otherwise) {
        work.find(rangeVar).ifPresentOrElse(step, otherwise);
    }
}
