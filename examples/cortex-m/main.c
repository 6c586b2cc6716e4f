/* Classifies one breast mass on a Cortex-M0. docs/export.md makes tumour.h and runs this. */
#include "board.h"
#include "tumour.h"

#define MEASURED(column, value)                                                                    \
    [TUMOUR_INPUT_##column] = TUMOUR_TO_FIXED(value, TUMOUR_SCALE_##column)

/* The first row of breast-cancer-test.csv. */
static const int16_t mass[TUMOUR_INPUTS] = {
    MEASURED(MEAN_RADIUS, 11.42),        MEASURED(MEAN_TEXTURE, 20.38),
    MEASURED(MEAN_PERIMETER, 77.58),     MEASURED(MEAN_AREA, 386.1),
    MEASURED(MEAN_SMOOTHNESS, 0.1425),   MEASURED(MEAN_COMPACTNESS, 0.2839),
    MEASURED(MEAN_CONCAVITY, 0.2414),    MEASURED(MEAN_CONCAVE_POINTS, 0.1052),
    MEASURED(MEAN_SYMMETRY, 0.2597),     MEASURED(MEAN_FRACTAL_DIMENSION, 0.09744),
    MEASURED(RADIUS_ERROR, 0.4956),      MEASURED(TEXTURE_ERROR, 1.156),
    MEASURED(PERIMETER_ERROR, 3.445),    MEASURED(AREA_ERROR, 27.23),
    MEASURED(SMOOTHNESS_ERROR, 0.00911), MEASURED(COMPACTNESS_ERROR, 0.07458),
    MEASURED(CONCAVITY_ERROR, 0.05661),  MEASURED(CONCAVE_POINTS_ERROR, 0.01867),
    MEASURED(SYMMETRY_ERROR, 0.05963),   MEASURED(FRACTAL_DIMENSION_ERROR, 0.009208),
    MEASURED(WORST_RADIUS, 14.91),       MEASURED(WORST_TEXTURE, 26.5),
    MEASURED(WORST_PERIMETER, 98.87),    MEASURED(WORST_AREA, 567.7),
    MEASURED(WORST_SMOOTHNESS, 0.2098),  MEASURED(WORST_COMPACTNESS, 0.8663),
    MEASURED(WORST_CONCAVITY, 0.6869),   MEASURED(WORST_CONCAVE_POINTS, 0.2575),
    MEASURED(WORST_SYMMETRY, 0.6638),    MEASURED(WORST_FRACTAL_DIMENSION, 0.173),
};

int main(void) {
    if (tumour_self_test() != 0) {
        board_print("the self-test failed\n");
        return 1;
    }
    board_print(tumour_label(tumour_predict(mass)));
    board_print("\n");
    return 0;
}
