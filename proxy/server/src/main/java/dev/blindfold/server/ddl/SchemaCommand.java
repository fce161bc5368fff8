package dev.blindfold.server.ddl;

import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.server.code.CodeChange;
import dev.blindfold.server.execute.Context;
import dev.blindfold.server.execute.RewrittenErrors;
import dev.blindfold.server.relabel.Arrivals;
import dev.blindfold.server.relabel.Labelling;
import dev.blindfold.server.relabel.ObjectLabels;
import dev.blindfold.server.relabel.Successors;
import dev.blindfold.server.table.Audit;
import dev.blindfold.server.table.Checks;
import dev.blindfold.server.table.ColumnList;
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
import dev.blindfold.server.view.ResultColumns;
import dev.blindfold.server.view.TrustedCallers;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.ddl.CodeStatement;
import dev.blindfold.sql.ddl.Definer;
import dev.blindfold.sql.ddl.IndexCreation;
import dev.blindfold.sql.ddl.QueryDefinition;
import dev.blindfold.sql.ddl.QueryDefinitionBuilder;
import dev.blindfold.sql.ddl.ReservedNames;
import dev.blindfold.sql.ddl.SchemaStatement;
import dev.blindfold.sql.ddl.TableAlteration;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.parse.Spellings;
import dev.blindfold.values.error.SqlException;
import java.util.List;
import java.util.Optional;

/**
 * Runs a statement that defines or maintains the schema. One that names no encrypted relation goes to the database as
 * written. One that does is understood here, or refused.
 */
public final class SchemaCommand {
    private static final String ON_PATH =
            "SELECT 'blindfold'::pg_catalog.name OPERATOR(pg_catalog.=) ANY (pg_catalog.current_schemas(false))";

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
        ReservedNames.refuse(statement);
        SchemaStatement typed = SchemaStatement.of(statement);
        if (typed instanceof SchemaStatement.Maintenance) {
            return SchemaWork.forward(statement, context::runAlone);
        }
        if (context.database().query(ON_PATH).getFirst().flag(0)) {
            throw ReservedNames.onSearchPath();
        }
        SchemaWork work = new SchemaWork(context, arguments);
        RowTypes.refuseIn(work, statement);
        DrawnDefaults drawn = DrawnDefaults.before(work, typed);
        TypeChanges types = new TypeChanges(work, new Definer(statement));
        CodeChange code = new CodeChange(work, CodeStatement.of(statement));
        Policies policies = new Policies(work);
        Arrivals arrivals = Arrivals.expect(work, statement, typed);
        TrustedCallers callers = new TrustedCallers(work);
        String tag = Vouching.around(
                work,
                new Definer(statement),
                () -> policies.around(statement, () -> code.run(() -> dispatch(work, statement, typed, arrivals))));
        work.changed();
        types.audit(typed);
        if (SchemaStatement.makesColumns(statement)) {
            arrivals.label();
            Successors.label(work);
            drawn.redraw(work);
        }
        code.settle();
        callers.settle();
        policies.requireSettingsUnread(statement);
        return tag;
    }

    private String dispatch(SchemaWork work, ParsedStatement statement, SchemaStatement typed, Arrivals arrivals) {
        Optional<QueryDefinition> kept = QueryDefinitionBuilder.of(statement);
        if (kept.isPresent()) {
            return new QueryDefinitions(work, statement, arrivals::label).run(kept.get());
        }
        Mentions mentions = Mentions.of(work, Spellings.relations(statement));
        boolean plain = mentions.encrypted().isEmpty();
        return switch (typed) {
            case SchemaStatement.Maintenance _, SchemaStatement.Committing _ ->
                SchemaWork.forward(statement, context::runAlone);
            case SchemaStatement.Label label -> {
                work.requireAdmin();
                Vouching.adopt(work);
                yield new Labelling(work).run(label);
            }
            case SchemaStatement.ConstraintComment comment ->
                Checks.named(work, comment.name())
                        .map(check -> {
                            check.comment(comment.text());
                            return "COMMENT";
                        })
                        .orElseGet(() -> work.forward(statement));
            case SchemaStatement.Alteration(TableAlteration alteration) ->
                ResultColumns.around(
                        work,
                        alteration,
                        () -> new ObjectLabels(work)
                                .keepThrough(
                                        alteration, () -> new AlterTable(work, statement, alteration).run(mentions)));
            case SchemaStatement.NewTable _ -> plain ? work.forward(statement) : new CreateTable(work, statement).run();
            case SchemaStatement.NewShard shard ->
                plain ? work.forward(statement) : Shards.create(work, statement, shard.table(), mentions);
            case SchemaStatement.NewIndex _ -> {
                QueryDefinitions.prepareFor(work, IndexCreation.of(statement));
                yield Indexes.create(work, statement);
            }
            case SchemaStatement.Rename _ -> Renames.run(work, statement);
            case SchemaStatement.Drop _, SchemaStatement.EnumChange _ ->
                RowRules.following(work, () -> work.forward(statement));
            case SchemaStatement.Grant _ -> {
                String tag = work.forward(statement);
                mentions.encrypted().stream()
                        .flatMap(relation -> TableColumn.encryptedIn(relation).stream())
                        .forEach(column -> work.internally(() -> Companions.grant(work, column)));
                yield tag;
            }
            case SchemaStatement.Observer _ -> {
                // Before the database sees the statement, and so the constants beside the column.
                mentions.refuseColumnsIn(statement, "the expression");
                String tag = work.forward(statement);
                mentions.encrypted().forEach(relation -> Audit.settle(work, relation.oid()));
                mentions.encrypted().forEach(relation -> ColumnList.complete(work, relation));
                yield tag;
            }
            case SchemaStatement.Blind _ -> work.forward(statement);
            case SchemaStatement.Other _ -> {
                for (Relation relation : mentions.encrypted()) {
                    throw SqlException.refusal(
                            "this statement cannot involve " + relation.name().name() + ", which has encrypted columns",
                            "The database would handle the columns where the proxy cannot see it.");
                }
                yield work.forward(statement);
            }
        };
    }
}
