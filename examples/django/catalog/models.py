from django.db import models

SHELVES = {
    "Fiction": {"novels": "Novels", "stories": "Short stories"},
    "Non-fiction": {"history": "History", "science": "Science", "travel": "Travel"},
}


class Author(models.Model):
    name = models.CharField(max_length=100, unique=True)

    def __str__(self) -> str:
        return self.name


class Language(models.Model):
    name = models.CharField(max_length=100, unique=True)

    def __str__(self) -> str:
        return self.name


class Book(models.Model):
    title = models.CharField(max_length=200)
    author = models.ForeignKey(Author, on_delete=models.PROTECT)
    shelf = models.CharField(max_length=20, choices=SHELVES)
    published = models.DateField()
    languages = models.ManyToManyField(Language)
    on_sale = models.BooleanField(default=False)

    def __str__(self) -> str:
        return self.title


class Delivery(models.Model):
    book = models.ForeignKey(Book, on_delete=models.CASCADE)
    copies = models.PositiveIntegerField()

    class Meta:
        verbose_name_plural = "deliveries"

    def __str__(self) -> str:
        return f"{self.copies} of {self.book}"
