"""All that is known about each family of models."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, SupportsIndex

from ipt_engine.methods import Method, Stage
from ipt_engine.models.linear_weights import Solver
from ipt_engine.models.logistic_solver import logistic_solver
from ipt_engine.models.ridge_solver import ridge_solver
from ipt_engine.models.short_boosting import short_boosting
from ipt_engine.models.small_forest import StandIn, small_forest
from ipt_engine.numerics.arrays import Estimator
from ipt_engine.tables.target import Task


@dataclass(frozen=True)
class Blueprint:
    """Where an estimator's class lives. It is imported when first built, as suggesting needs none."""

    module: str
    name: str
    settings: Mapping[str, Any] = field(default_factory=dict)

    def build(self) -> Estimator:
        return getattr(import_module(self.module), self.name)(**self.settings)


@dataclass(frozen=True, eq=False)
class ModelFamily:
    """Models that want the same preprocessing."""

    name: str
    title: str
    classifier: Blueprint
    regressor: Blueprint
    # Words in the name of a member's class, of its bases or of their modules.
    signs: tuple[str, ...]
    # A unit of work as a multiple of the default's fitting time at 1,000 rows, and the power of the rows
    # with which that grows. Fitted to 213 timed suggestions on 28 training sets.
    price_of_work: tuple[float, float]
    # It sees only the order of each column's values.
    order_only: bool = False
    # It averages nothing, so fewer and coarser columns can serve it better.
    fits_noise: bool = False
    # Its default passes gaps and categories as they are, and scales nothing.
    native: bool = False
    # The name and the title of its model for a task, where those are not the family's own.
    called: Mapping[Task, tuple[str, str]] = field(default_factory=dict)
    # How much of the score that steers a search of stacked steps for accuracy is the Brier score.
    brier_share: float = 0.0
    # The standard errors by which a search's candidate must beat the leader. Any change regrows a tree, so
    # trees are ahead by luck more often.
    luck: float = 1.2
    # The landmark that is most like it, as the meta-features name it.
    landmark: str | None = None
    # The settings that make its model quick enough to weigh the evidence with, and the most rows for that.
    sketch: Mapping[str, Any] = field(default_factory=dict)
    sketch_rows: int = 4000
    # The evidence takes splits until they test this many rows.
    tested_rows: int = 1300
    # In a build, its share of the effort and the most rows that it trains on.
    effort_share: float = 1.0
    most_rows: int = 10**9
    # For a member, a quicker way to the same predictions, and a cheaper model that ranks candidates alike.
    solver: Callable[[Estimator], Solver | None] = lambda estimator: None
    stand_in: Callable[[Estimator, bool], StandIn | None] = lambda estimator, plain: None

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[Any, ...]:
        """By its name in this module, since families are compared by identity and hold lambdas."""
        return self.name.upper() if FAMILIES.get(self.name) is self else super().__reduce_ex__(protocol)

    def estimator(self, task: Task) -> Blueprint:
        return self.regressor if task is Task.REGRESSION else self.classifier

    def name_for(self, task: Task) -> str:
        return self.called.get(task, (self.name,))[0]

    def responds_to(self, method: Method) -> bool:
        # A step on the whole matrix needs it filled and encoded, which would undo the native default.
        spoils_default = self.native and method.stage is Stage.GLOBAL
        return not (self.order_only and method.monotone) and not spoils_default


SEEDED = {"random_state": 0}

LINEAR = ModelFamily(
    "linear",
    "linear model",
    Blueprint("sklearn.linear_model", "LogisticRegression", {"max_iter": 1000}),
    Blueprint("sklearn.linear_model", "Ridge"),
    called={
        Task.CLASSIFICATION: ("logistic", "logistic regression"),
        Task.REGRESSION: ("ridge", "ridge regression"),
    },
    signs=("LinearSVC", "LinearSVR"),
    price_of_work=(0.71, 0.33),
    brier_share=0.3,
    luck=1.0,
    landmark="a linear model",
    effort_share=10.0,
    solver=lambda estimator: logistic_solver(estimator) or ridge_solver(estimator),
)
TREE = ModelFamily(
    "tree",
    "decision tree",
    Blueprint(
        "sklearn.tree", "DecisionTreeClassifier", {"criterion": "entropy", "min_samples_leaf": 5, **SEEDED}
    ),
    Blueprint("sklearn.tree", "DecisionTreeRegressor", {"min_samples_leaf": 5, **SEEDED}),
    signs=("Tree",),
    price_of_work=(1.0, 0.1),
    order_only=True,
    fits_noise=True,
    landmark="one tree",
    # Any change grows another tree, so its luck needs more rows to even out.
    tested_rows=4000,
)
KNN = ModelFamily(
    "knn",
    "nearest neighbours",
    Blueprint("sklearn.neighbors", "KNeighborsClassifier"),
    Blueprint("sklearn.neighbors", "KNeighborsRegressor"),
    signs=("Neighbors", "Centroid", "semi_supervised"),
    price_of_work=(1.9, 0.42),
    luck=0.7,
    landmark="neighbours",
)
SVM = ModelFamily(
    "svm",
    "support vector machine",
    Blueprint("sklearn.svm", "SVC"),
    Blueprint(f"{__package__}.scaled_svr", "scaled_svr"),
    signs=("SVC", "SVR", "KernelRidge", "MLP", "GaussianProcess", "Quadratic"),
    price_of_work=(0.51, -0.5),
    effort_share=0.3,
    sketch_rows=1200,
    most_rows=2700,  # Its time grows with the square of the rows.
)
FOREST = ModelFamily(
    "forest",
    "random forest",
    Blueprint("sklearn.ensemble", "RandomForestClassifier", SEEDED),
    Blueprint("sklearn.ensemble", "RandomForestRegressor", {"max_features": 0.33, **SEEDED}),
    signs=("Forest", "Boost", "Bagging", "ExtraTrees"),
    price_of_work=(0.08, 0.04),
    order_only=True,
    effort_share=0.3,
    stand_in=small_forest,
    sketch={"n_estimators": 16, "min_samples_leaf": 3, "max_samples": 0.7},
    sketch_rows=2500,
)
BOOSTING = ModelFamily(
    "boosting",
    "gradient boosting",
    Blueprint("sklearn.ensemble", "HistGradientBoostingClassifier", SEEDED),
    Blueprint("sklearn.ensemble", "HistGradientBoostingRegressor", SEEDED),
    signs=("GradientBoosting", "xgboost.", "lightgbm.", "catboost."),
    price_of_work=FOREST.price_of_work,
    order_only=True,
    native=True,
    stand_in=short_boosting,
    sketch={
        "max_iter": 30,
        "learning_rate": 0.25,
        "max_leaf_nodes": 16,
        "max_bins": 127,
        "early_stopping": False,
    },
    effort_share=0.3,
)
FAMILIES = {family.name: family for family in (LINEAR, BOOSTING, FOREST, TREE, KNN, SVM)}
