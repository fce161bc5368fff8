package dev.blindfold.server.ddl;

import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.server.code.CodeChange;
import dev.blindfold.server.execute.Context;
import dev.blindfold.server.execute.RewrittenErrors;
import dev.blindfold.server.relabel.Labelling;
import dev.blindfold.server.relabel.ObjectLabels;
import dev.blindfold.server.relabel.PolicyEnforcer;
import dev.blindfold.server.relabel.Successors;
import dev.blindfold.server.table.Audit;
import dev.blindfold.server.table.Checks;
import dev.blindfold.server.table.Companions;
import dev.blindfold.server.table.Indexes;
import dev.blindfold.server.table.Mentions;
import dev.blindfold.server.table.RowRules;
import dev.blindfold.server.table.RowTypes;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.server.table.Shards;
import dev.blindfold.server.table.TableColumn;
import dev.blindfold.server.view.Policies;
import dev.blindfold.server.view.QueryDefinitions;
import dev.blindfold.server.view.TrustedCallers;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.ddl.CodeStatement;
import dev.blindfold.sql.ddl.QueryDefinition;
import dev.blindfold.sql.ddl.QueryDefinitionBuilder;
import dev.blindfold.sql.ddl.TableAlteration;
import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.values.error.SqlException;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Runs a statement that defines or maintains the schema. One that names no encrypted relation goes to the database as
 * written. One that does is understood here, or refused.
 */
public final class SchemaCommand {
    /** These never evaluate a column. */
    private static final Set<String> BLIND = Set.of(
            "TruncateStmt",
            "AlterOwnerStmt",
            "AlterObjectDependsStmt",
            "CreateSeqStmt",
            "AlterSeqStmt",
            "CompositeTypeStmt");

    /** These leave dependencies by which {@link Audit} can judge them. */
    private static final Set<String> AUDITED =
            Set.of("CreateStatsStmt", "CreatePublicationStmt", "AlterPublicationStmt");

    /** These make no relation, and some forms of each cannot share a transaction. */
    private static final Set<String> MAINTENANCE = Set.of(
            "VacuumStmt",
            "ClusterStmt",
            "ReindexStmt",
            "CreatedbStmt",
            "DropdbStmt",
            "AlterDatabaseStmt",
            "CreateTableSpaceStmt",
            "DropTableSpaceStmt",
            "AlterSystemStmt",
            "CreateSubscriptionStmt",
            "AlterSubscriptionStmt",
            "DropSubscriptionStmt",
            "CheckPointStmt");

    /** These can give a table a column under a name that the policy file lists. */
    private static final Set<String> MAKE_COLUMNS = Set.of(
            "CreateStmt",
            "AlterTableStmt",
            "RenameStmt",
            "AlterObjectSchemaStmt",
            "CreateTableAsStmt",
            "SelectStmt",
            "CreateSchemaStmt",
            "DoStmt");

    private final Context context;
    private final List<Parameter> arguments;

    public SchemaCommand(Context context, List<Parameter> arguments) {
        this.context = context;
        this.arguments = arguments;
    }

    public SchemaCommand(Context context) {
        this(context, List.of());
    }

    /** Returns the command tag. */
    public String run(ParsedStatement statement) {
        try {
            return execute(statement);
        } catch (SqlException e) {
            String detail = e.fields().get(SqlException.DETAIL);
            throw detail == null ? e : e.with(SqlException.DETAIL, RewrittenErrors.hideCiphertext(detail));
        }
    }

    private String execute(ParsedStatement statement) {
        Node node = statement.node();
        ReservedNames.refuse(node);
        if (MAINTENANCE.contains(node.type())) {
            return SchemaWork.forward(statement, context::runAlone);
        }
        ReservedNames.refuseSearchPath(context);
        SchemaWork work = new SchemaWork(context, arguments);
        RowTypes.refuseIn(work, node);
        DrawnDefaults drawn = DrawnDefaults.before(work, node);
        TypeChanges types = new TypeChanges(work, node);
        CodeChange code = new CodeChange(work, CodeStatement.of(statement));
        Policies policies = new Policies(work);
        TrustedCallers callers = new TrustedCallers(work);
        String tag = Vouching.around(
                work, node, () -> policies.around(statement, () -> code.run(() -> dispatch(work, statement))));
        work.changed();
        types.audit(node);
        if (MAKE_COLUMNS.contains(node.type())) {
            new PolicyEnforcer(work).applyToChanged(node.is("CreateStmt"));
            Successors.label(work);
            drawn.redraw(work);
        }
        code.settle();
        callers.settle();
        policies.requireSettingsUnread(statement);
        return tag;
    }

    private String dispatch(SchemaWork work, ParsedStatement statement) {
        Node node = statement.node();
        if (node.is("SecLabelStmt") && node.text("provider").equals("blindfold")) {
            work.requireAdmin();
            Vouching.adopt(work);
            return new Labelling(work).run(node);
        }
        if (node.is("CommentStmt") && node.text("objtype").equals("OBJECT_TABCONSTRAINT")) {
            Optional<Checks> check = Checks.named(work, node.names("object"));
            if (check.isPresent()) {
                check.get().comment(node.text("comment"));
                return "COMMENT";
            }
        }
        if (node.is("DoStmt") || (node.is("DropStmt") && node.flag("concurrent"))) {
            return SchemaWork.forward(statement, context::runAlone);
        }
        Optional<QueryDefinition> kept = QueryDefinitionBuilder.of(statement);
        if (kept.isPresent()) {
            return new QueryDefinitions(work, statement).run(kept.get());
        }
        Mentions mentions = Mentions.in(work, node);
        return switch (node.type()) {
            case "AlterTableStmt" -> {
                TableAlteration alteration = TableAlteration.of(statement);
                yield new ObjectLabels(work)
                        .keepThrough(alteration, () -> new AlterTable(work, statement, alteration).run(mentions));
            }
            case "CreateStmt" ->
                mentions.encrypted().isEmpty() ? work.forward(statement) : new CreateTable(work, statement).run();
            case "CreateForeignTableStmt" ->
                node.child("base").has("partbound") && !mentions.encrypted().isEmpty()
                        ? Shards.create(work, statement, mentions)
                        : other(work, statement, mentions);
            case "IndexStmt" -> Indexes.create(work, statement);
            case "RenameStmt", "AlterObjectSchemaStmt" -> Renames.run(work, statement);
            case "DropStmt", "DropOwnedStmt", "AlterEnumStmt" ->
                RowRules.following(work, () -> other(work, statement, mentions));
            case "GrantStmt" -> {
                String tag = work.forward(statement);
                mentions.encrypted().stream()
                        .flatMap(relation -> TableColumn.encryptedIn(relation).stream())
                        .forEach(column -> work.internally(() -> Companions.grant(work, column)));
                yield tag;
            }
            default -> other(work, statement, mentions);
        };
    }

    private static String other(SchemaWork work, ParsedStatement statement, Mentions mentions) {
        String type = statement.node().type();

        if (AUDITED.contains(type)) {
            // Before the database sees the statement, and so the constants beside the column.
            mentions.refuseColumnsIn(statement.node(), "the expression");
            String tag = work.forward(statement);
            mentions.encrypted().forEach(relation -> Audit.settle(work, relation.oid()));
            return tag;
        }
        if (!BLIND.contains(type)) {
            for (Relation relation : mentions.encrypted()) {
                throw SqlException.refusal(
                        "this statement cannot involve " + relation.name().name() + ", which has encrypted columns",
                        "The database would handle the columns where the proxy cannot see it.");
            }
        }
        return work.forward(statement);
    }
}
