package dev.blindfold.sql.rel.rule;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.rel.Blocks;
import dev.blindfold.sql.rel.Rel;
import dev.blindfold.sql.rel.Splitter;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Target;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Blanks the outputs of a derived table that nothing reads, so that they are neither fetched nor an obstacle. A client's
 * own expression stays, because PostgreSQL reports its mistakes, and types its parameters, even if it is not read.
 */
final class PruneColumns implements Rule {
    /** Unlike NULL, it has a type. */
    private static final Expr BLANK = Expr.Literal.TRUE;

    @Override
    public Rel apply(Rel block, Splitter splitter) {
        Rel pruned = block;
        for (Rel.Derived derived : block.all(Rel.Derived.class)) {
            String alias = derived.alias().name();
            Rel inner = derived.block();
            Rel.Project project = inner.first(Rel.Project.class);
            List<Expr> read = Blocks.expressions(block);
            if (project == null
                    || inner.has(Rel.Aggregate.class)
                    || inner.has(Rel.Distinct.class)
                    || read.stream().anyMatch(it -> Blocks.isRowOf(it, alias))
                    || splitter.canRun(derived)) {
                continue;
            }
            boolean view = splitter.analysis().bound().expanded().containsKey(alias);
            List<Expr> sortKeys = Blocks.outputs(inner);
            List<Target> targets = Lists.generate(project.targets().size(), i -> {
                Target target = project.targets().get(i);
                boolean droppable = target.value() instanceof Expr.Column
                        || (view
                                && !splitter.facts().isVolatile(target.value())
                                && !splitter.facts().readsOtherRows(target.value()));
                boolean used = read.contains(
                                Expr.Column.of(alias, derived.alias().columns().get(i)))
                        || sortKeys.contains(new Expr.Ordinal(i));
                return droppable && !used ? target.with(BLANK) : target;
            });
            Rel changed = derived.replace(project, new Rel.Project(project.input(), targets));
            pruned = pruned.replace(requireNonNull(named(pruned, alias)), changed);
        }
        return pruned;
    }

    private static Rel.@Nullable Derived named(Rel block, String alias) {
        return block.all(Rel.Derived.class).stream()
                .filter(it -> it.alias().name().equals(alias))
                .findFirst()
                .orElse(null);
    }
}
