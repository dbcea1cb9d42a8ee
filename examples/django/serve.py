"""Serves the catalog's admin on 127.0.0.1: `serve.py DATABASE PORT`.

The user `clerk` signs in with $CATALOG_PASSWORD. A new database gets authors and languages.
"""

import argparse
import os

import django
from django.core.management import call_command

AUTHORS = """Jane Austen, Isabella Bird, Anne Brontë, Charlotte Brontë, Emily Brontë, Willa Cather,
Anton Chekhov, Kate Chopin, Joseph Conrad, Charles Darwin, Charles Dickens, Frederick Douglass,
George Eliot, Michael Faraday, Elizabeth Gaskell, Edward Gibbon, Thomas Hardy, Henry James,
Mary Kingsley, Katherine Mansfield, Herman Melville, John Muir, Mary Shelley, Mary Somerville,
Leo Tolstoy, Mark Twain, Jules Verne, Edith Wharton"""
LANGUAGES = "English, French, German, Russian, Spanish"


def fill(password: str) -> None:
    # Models can be imported only once Django is set up.
    from catalog.models import Author, Language
    from django.contrib.auth.models import User

    for name in AUTHORS.split(","):
        Author.objects.get_or_create(name=name.strip())
    for name in LANGUAGES.split(","):
        Language.objects.get_or_create(name=name.strip())
    clerk, _ = User.objects.get_or_create(username="clerk", is_staff=True, is_superuser=True)
    clerk.set_password(password)
    clerk.save()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database")
    parser.add_argument("port", type=int)
    arguments = parser.parse_args()
    password = os.environ.get("CATALOG_PASSWORD") or parser.error("set CATALOG_PASSWORD")

    os.environ["CATALOG_DATABASE"] = arguments.database
    os.environ["DJANGO_SETTINGS_MODULE"] = "catalog.settings"
    django.setup()
    call_command("migrate", run_syncdb=True, verbosity=0)
    fill(password)
    call_command("runserver", f"127.0.0.1:{arguments.port}", use_reloader=False)


if __name__ == "__main__":
    main()
