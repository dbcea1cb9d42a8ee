"""Uses the admin's scripted widgets: an autocomplete, a two-list chooser and rows to add."""

from typing import TYPE_CHECKING

from django.contrib import admin

from .models import Author, Book, Delivery

# These classes take type arguments only in their stubs.
if TYPE_CHECKING:
    AuthorBase = admin.ModelAdmin[Author]
    BookBase = admin.ModelAdmin[Book]
    DeliveryBase = admin.TabularInline[Delivery, Book]
else:
    AuthorBase = BookBase = admin.ModelAdmin
    DeliveryBase = admin.TabularInline


@admin.register(Author)
class AuthorAdmin(AuthorBase):
    ordering = ("name",)
    search_fields = ("name",)


class DeliveryInline(DeliveryBase):
    model = Delivery
    extra = 0


@admin.register(Book)
class BookAdmin(BookBase):
    autocomplete_fields = ("author",)
    filter_horizontal = ("languages",)
    inlines = (DeliveryInline,)
    list_display = ("title", "author", "shelf", "published", "on_sale")
    list_filter = ("shelf",)
    search_fields = ("title", "author__name")
