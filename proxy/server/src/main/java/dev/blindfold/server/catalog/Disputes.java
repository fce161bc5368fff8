package dev.blindfold.server.catalog;

import dev.blindfold.sql.catalog.Name;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Where the database and the catalog disagree.
 *
 * @param placements those that only one of them has
 * @param shadows plain relations with an encrypted one's name, for which nothing vouches, and expanded views that
 *     are gone
 */
public record Disputes(Set<Site> placements, Set<Name> shadows) {
    /** A column, and the entry that one side says it has. */
    record Site(Name relation, String column, int entry) {}

    public static Disputes between(Survey survey, Contents contents, BiPredicate<Integer, Name> vouched) {
        Set<Site> shown = sites(survey.placements());
        Set<Site> recorded = sites(contents.placements());
        Set<Name> views = survey.views().keySet();
        Stream<Name> shadows = survey.namesakes(contents).stream()
                .filter(found ->
                        !contents.namesakes().contains(found.name()) && !vouched.test(found.oid(), found.name()))
                .map(Survey.Found::name);
        return new Disputes(
                Stream.concat(shown.stream(), recorded.stream())
                        .filter(site -> shown.contains(site) != recorded.contains(site))
                        .collect(Collectors.toSet()),
                Stream.concat(shadows, contents.expandedViews().filter(view -> !views.contains(view)))
                        .collect(Collectors.toSet()));
    }

    /** A change near a dispute might carry it along, as a rename does, and so make it look like the proxy's own work. */
    public void requireClearOf(Name relation, @Nullable Integer entry) {
        Stream<Name> near = placements.stream()
                .filter(site -> site.relation().name().equals(relation.name()) || Objects.equals(site.entry(), entry))
                .map(Site::relation);
        Optional<Name> disputed = Stream.concat(
                        near, shadows.stream().filter(name -> name.name().equals(relation.name())))
                .findFirst();
        if (disputed.isPresent()) {
            throw Tampering.found("relation " + disputed.get() + " was changed outside the proxy");
        }
    }

    private static Set<Site> sites(Map<Name, Map<String, Integer>> placements) {
        Set<Site> sites = new HashSet<>();
        placements.forEach(
                (relation, placed) -> placed.forEach((column, entry) -> sites.add(new Site(relation, column, entry))));
        return sites;
    }
}
