# The letter recognition data of Frey and Slate (1991): 16,000 rows to train on and 4,000 to test.
library(gbt)
print(gbt_info())
data("LetterRecognition", package = "mlbench")
train <- LetterRecognition[1:16000, ]
test <- LetterRecognition[-(1:16000), ]
seconds <- system.time(fit <- gbt_train(lettr ~ ., train, seed = 1))[["elapsed"]]
print(fit)
accuracy <- mean(predict(fit, test, type = "class") == test$lettr)
cat(sprintf("Held-out accuracy %.1f%%, trained in %.1f s\n", 100 * accuracy, seconds))
