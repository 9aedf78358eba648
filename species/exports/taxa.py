from species.models import Species
from species.taxonomy.tree import enclosing_taxon


def name_and_rank(species: Species) -> tuple[str, str]:
    """Its scientific name. A group such as "Fox" is given as the taxon that holds it."""
    if not species.scientific_name:
        return enclosing_taxon(species.name)
    return species.scientific_name, "subspecies" if species.scientific_name.count(" ") > 1 else "species"
